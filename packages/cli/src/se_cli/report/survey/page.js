// Papers' text reaches the page only as text nodes, never as markup.
const items = JSON.parse(document.getElementById("items").textContent);
const panel = document.getElementById("panel");
let opener = null;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}
const tag = (word) => make("span", { className: "tag " + word }, word);
const note = (...parts) => make("div", { className: "note" }, parts.filter(Boolean).join(" · "));

function close() {
  panel.hidden = true;
  opener?.classList.remove("chosen");
  opener?.focus();
}

function show(back, ...content) {
  const left = back ? make("button", { id: "back", onclick: back }, "← Back to the list") : make("span");
  const header = make("header", {}, left, make("button", { id: "close", onclick: close }, "Close"));
  panel.replaceChildren(header, ...content.filter(Boolean));
  panel.hidden = false;
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
}

function showList(label, places, focus) {
  const back = () => showList(label, places, focus);
  const rows = places.map((place) => {
    const item = items[place];
    if (!item.status) return make("li", {}, item.detail, tag(item.kind), note(item.source));
    const title = make("button", { onclick: () => showPaper(item, focus, back) }, item.title);
    const basis = item.file ? "" : "judged by " + item.basis;
    return make("li", {}, title, tag(item.status), note(item.venue, item.year, item.reason, basis));
  });
  const filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  filter.oninput = () => {
    const wanted = filter.value.toLowerCase();
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  };
  const list = make("ul");
  for (const row of rows) list.append(row);
  show(null, make("h2", {}, `${label} (${rows.length})`), rows.length > 8 && filter, list);
}

function facts(paper) {
  const link = "https://doi.org/" + encodeURIComponent(paper.doi).replaceAll("%2F", "/");
  const rows = {
    Id: paper.id,
    Venue: `${paper.venue ?? "unknown"}, ${paper.year ?? "year unknown"}`,
    DOI: paper.doi && make("a", { href: link }, paper.doi),
    Reason: paper.reason,
    "Judged by": paper.basis,
    Applications: paper.applications.join(", "),
    Used: paper.models_used.join(", "),
    Mentioned: paper.models_mentioned.join(", "),
    Datasets: paper.datasets.join(", "),
    "A person decided": paper.decided.join(", "),
    Note: paper.note,
    Sources: paper.sources.join(", "),
  };
  const filled = Object.entries(rows).filter(([, value]) => value);
  return make("dl", {}, ...filled.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
}

function quotations(paper, focus) {
  const groups = new Map();
  for (const [kind, name, role, cue, page, section, before, term, after] of paper.evidence) {
    if (!groups.has(kind + name)) groups.set(kind + name, { kind, name, quotes: [] });
    const place = note(page && "page " + page, section, cue);
    const className = role === "used" ? "for-use" : "";
    groups.get(kind + name).quotes.push(make("blockquote", { className }, before, make("mark", {}, term), after, place));
  }
  const verdict = ({ kind, name }) => {
    if (kind !== "model") return kind;
    if (paper.models_used.includes(name)) return "used";
    return paper.models_mentioned.includes(name) ? "mentioned" : "coincidence";
  };
  const rank = (group) =>
    group.name === focus ? -1 : ["used", "application", "dataset", "mentioned", "coincidence"].indexOf(verdict(group));
  return [...groups.values()]
    .sort((a, b) => rank(a) - rank(b))
    .map((group, i) => {
      const quotes = group.quotes.sort((a, b) => b.className.length - a.className.length);
      const summary = make("summary", {}, make("b", {}, group.name), tag(verdict(group)), ` ${quotes.length}`);
      return make("details", { open: i === 0 }, summary, ...quotes);
    });
}

function showPaper(paper, focus, back) {
  const doubts = Object.values(paper.close_calls).map((why) => make("p", { className: "doubt" }, "Close call: " + why));
  const abstract = paper.abstract && make("details", {}, make("summary", {}, "Abstract"), paper.abstract);
  const heading = make("h2", {}, paper.title, tag(paper.status));
  show(back, heading, note(paper.authors.join("; ")), ...doubts, facts(paper), ...quotations(paper, focus), abstract);
}

document.querySelector("main").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  opener?.classList.remove("chosen");
  opener = button;
  button.classList.add("chosen");
  const { paper, places, label, focus } = button.dataset;
  if (paper) showPaper(items[paper]);
  else showList(label, places.split(",").filter(Boolean).map(Number), focus);
});
document.addEventListener("keydown", (event) => event.key === "Escape" && close());
