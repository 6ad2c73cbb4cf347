// The review: one paper at a time from a queue. The server saves each decision before it answers.
const QUEUES = { ranked: "Likeliest first", "close calls": "Close calls", deferred: "Deferred", conflicts: "Conflicts", decided: "Decided" };
const REASONS = ["Off topic", "Uses none of the keywords", "Not a primary study", "Duplicate", "Full text not retrieved"];
let queue = data.queue;
let state = { paper: null };
let skipped = [];
let lastReason = REASONS[0];
let requests = Promise.resolve();
let isMoving = false; // until the next paper shows, a key would decide on one that nobody has seen

function tell(text, className = "note") {
  Object.assign($("message"), { textContent: text, className });
}

// Requests go one after another, in the order of the reviewer's actions.
function send(action, body, done) {
  const moves = action !== "list" && !(action === "decide" && body.paper);
  isMoving ||= moves;
  requests = requests.then(async () => {
    try {
      const options = { method: "POST", headers: { "Content-Type": "application/json" } };
      const reply = await (await fetch(action, { ...options, body: JSON.stringify({ queue, skipped, ...body }) })).json();
      if (reply.error) return tell(reply.error, "error");
      show(reply);
      const isStillDue = moves && body.about && body.about === reply.paper?.id;
      if (done) tell(isStillDue ? "Saved. This paper has more to settle: see above." : done);
    } catch {
      tell("Not saved: the review has stopped. Start se survey review again, and open its new address.", "error");
    } finally {
      if (moves) isMoving = false;
    }
  });
}

function decide(cells, done, { stay = false } = {}) {
  const { paper, offered } = state;
  if (!paper || !cells || isMoving) return;
  const title = titleOf(paper).replace(/^(.{40}).+/, "$1…");
  send("decide", { about: paper.id, cells, offered, paper: stay ? paper.id : null }, `${done}: ${title}`);
}
const saveLabel = (column, value) => decide({ [column]: value.trim() || (column === "note" ? "-" : "none") }, "Saved", { stay: true });

function show(reply) {
  const isNew = reply.paper?.id !== state.paper?.id;
  state = reply;
  const { paper, sizes } = state;
  const current = state.papers ? !$("search").value && "decided" : queue;
  const tabs = Object.entries(QUEUES).filter(([name]) => sizes[name] || name === "ranked" || name === current);
  $("tabs").replaceChildren(
    ...tabs.map(([name, text]) => make("a", { href: fragment({ queue: name }), ariaCurrent: name === current ? "page" : null }, `${text} ${sizes[name]}`)),
  );
  showProgress();
  $("view").replaceChildren(...(paper ? paperView(paper) : state.papers ? listView() : endView()).flat());
  $("labels").hidden = !paper;
  if (paper) showLabels(paper, state.fields, saveLabel, isNew);
  const hasConflict = state.conflicts?.length;
  const usable = { i: paper, e: paper, c: paper && !hasConflict && confirmation(paper), d: paper && !hasConflict, s: paper, l: paper, p: paper?.pdf };
  for (const [key, can] of Object.entries(usable)) $("key-" + key).hidden = !can;
  if (!state.papers) history.replaceState(null, "", fragment({ queue, paper: paper?.id }));
  if (isNew) scrollTo(0, 0);
}

function showProgress() {
  const { sizes, p } = state;
  const parts = [`Decided: ${sizes.decided} of ${sizes.papers}, with ${sizes.included} included.`];
  const mayStop = p !== null && p < 0.05 && sizes.ranked > 0;
  const isSafe = mayStop && !sizes.deferred && !sizes.conflicts;
  if (isSafe) parts.push(`It is safe to stop: you have very likely found 95% of the relevant records (p = ${p.toFixed(3)}). The other ${sizes.ranked} keep the labels of the rules.`);
  else if (mayStop) parts.push("Decide the deferred and disputed papers, and it may be safe to stop.");
  else if (p !== null && sizes.ranked && queue === "ranked") parts.push(`Keep reading: it is safe to stop once p is below 0.05, and it is ${p.toFixed(2)}.`);
  Object.assign($("progress"), { textContent: parts.join(" "), className: isSafe ? "good" : "note" });
}

function paperView(paper) {
  let number = 0;
  const choices = state.conflicts.map(({ label, values }) => {
    const buttons = Object.entries(values).map(([who, value]) => {
      const { reason, note: remark } = state.opinions[who] ?? {};
      const why = label === "status" && value === "excluded" && reason ? { reason } : {};
      const onclick = () => decide({ [label]: value, ...why }, "Resolved");
      const said = `${who}: ${value}${why.reason ? ", " + why.reason : ""}${remark ? ` (${remark})` : ""}`;
      return make("button", { id: "key-" + ++number, onclick }, make("kbd", {}, String(number)), said);
    });
    return make("p", { className: "doubt row" }, `Conflict on ${LABELS[label] ?? label}:`, buttons);
  });
  return [heading(paper), choices, doubts(paper, state.conflicts.map((conflict) => conflict.label)), quotations(paper)];
}

function listView() {
  const more = state.found > state.papers.length ? `, of which the first ${state.papers.length} are shown` : "";
  const rows = state.papers.map((paper) => listItem(paper, fragment({ queue, paper: paper.id })));
  return [make("h2", {}, `Papers: ${state.found}${more}`), make("ul", {}, rows)];
}

function endView() {
  const waiting = Object.keys(QUEUES).filter((name) => name !== "decided" && state.sizes[name]);
  const links = waiting.map((name) => make("li", {}, make("a", { href: fragment({ queue: name, again: "yes" }) }, `${QUEUES[name]}: ${state.sizes[name]} left`)));
  return [
    make("h2", {}, waiting.length ? `Nothing more under “${QUEUES[queue]}”` : "The review is complete"),
    make("ul", {}, links),
    make("p", {}, `Your decisions are in ${data.file}. Stop the page with Ctrl-C in its terminal, and run se survey count for the tables.`),
  ];
}

function exclude(reason) {
  $("why").close();
  $("reason").blur();
  lastReason = reason;
  decide({ status: "excluded", reason }, "Excluded");
}

function askWhy() {
  if (isMoving) return;
  const reasons = [...new Set([...REASONS, ...state.reasons])];
  $("reasons").replaceChildren(
    ...reasons.map((reason, i) => make("button", { onclick: () => exclude(reason) }, i < 9 && make("kbd", {}, String(i + 1)), reason)),
  );
  Object.assign($("reason"), { value: "", placeholder: `Type another, or Enter for “${lastReason}”` });
  $("why").showModal();
}

$("reason").onkeydown = (event) => {
  const numbered = !$("reason").value && /^[1-9]$/.test(event.key) && $("reasons").children[event.key - 1];
  if (!numbered && event.key !== "Enter") return;
  event.preventDefault();
  event.stopPropagation();
  if (numbered) numbered.click();
  else exclude($("reason").value.trim() || lastReason);
};
$("why").onclose = () => document.activeElement.blur();
$("key-i").onclick = () => decide({ status: "included" }, "Included");
$("key-e").onclick = askWhy;
$("key-c").onclick = () => decide(confirmation(state.paper), "Confirmed");
$("key-d").onclick = () => decide({ status: "deferred" }, "Deferred");
$("key-u").onclick = () => isMoving || send("undo", {}, "Undone");
$("key-l").onclick = () => (document.querySelector(".in-doubt input") ?? $("models_used")).focus();
$("key-p").onclick = () => open(document.querySelector("details[open] a")?.href ?? state.paper.pdf, "_blank", "noreferrer");
$("key-s").onclick = () => {
  skipped.push(state.paper.id);
  send("show", {});
};
$("labels").onsubmit = (event) => event.preventDefault();
$("new-field").onchange = () => {
  const name = $("new-field").value.trim().replace(/\s+/g, " ");
  if (!name) return;
  $("new-field").value = "";
  addedFields.push(name);
  showLabels(state.paper, state.fields, saveLabel, false);
  setTimeout(() => $(FIELD + name)?.focus());
};
let typing;
$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => ($("search").value.trim() ? send("list", { words: $("search").value }) : send("show", {})), 200);
};

addEventListener("keydown", (event) => {
  if (event.target.matches("input")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || $("why").open) return;
  const target = event.key === "/" ? $("search") : $("key-" + event.key.toLowerCase());
  if (!target || target.hidden) return;
  event.preventDefault();
  if (target === $("search")) target.focus();
  else target.click();
});
// A button that kept the focus would be pressed again by the space bar, which should scroll.
$("buttons").onclick = (event) => event.target.closest("button")?.blur();

function arrive() {
  const at = route();
  $("search").value = "";
  skipped = [];
  if (at.get("queue") === "decided") return send("list", {});
  if (at.get("queue") in QUEUES) queue = at.get("queue");
  send("show", { paper: at.get("paper") });
}
addEventListener("hashchange", arrive);
arrive();
