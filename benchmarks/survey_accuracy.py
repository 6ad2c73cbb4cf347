"""How well the survey's labels agree with those in ../shared/survey.

The rules were written from the other two thirds of the rows; `held_out` is the third, chosen by a
hash, that was set aside unread.
"""

import csv
import hashlib
import re
import tempfile
from pathlib import Path

import survey

SAME_NAME = [
    *("Code Summarization", "Code Search", "Code Completion", "Code Generation"),
    *("Code Translation", "Code Review", "Code Clone Detection"),
]
# Our applications under the ten names that the labelled titles use.
TEN = {name: name for name in SAME_NAME} | {
    "Bug Fixing": "Program Repair",
    "Bug Localization": "Fault Localization",
    "Bug Detection": "Vulnerability Detection",
    "Vulnerability Detection/Classification": "Vulnerability Detection",
}
COUNTS_NEITHER_WAY = {
    "Vulnerability Repair": "Program Repair",
    "Program Synthesis": "Code Generation",
}


def is_held_out(key):
    return hashlib.sha256(key.encode()).digest()[0] % 3 == 0


def agreement(pairs):
    """Micro-averaged over (ours, theirs) pairs of sets."""
    right = sum(len(ours & theirs) for ours, theirs in pairs)
    found, wanted = (sum(len(pair[side]) for pair in pairs) for side in (0, 1))
    return {
        "n": len(pairs),
        "right": right,
        "wrong": found - right,
        "missed": wanted - right,
        "precision": round(right / found, 3) if found else None,
        "recall": round(right / wanted, 3) if wanted else None,
        "f1": round(2 * right / (found + wanted), 3) if found + wanted else None,
    }


def whole_and_held_out(pairs):
    held_out = [pair for key, pair in pairs.items() if is_held_out(key)]
    return {"all": agreement(list(pairs.values())), "held_out": agreement(held_out)}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def score_papers(folder, cache=None):
    labels = {row["file"]: row for row in rows_of(folder / "papers" / "labels.csv")}
    keywords = set((folder / "keywords.txt").read_text().split())

    def by_file(**options):
        papers = survey.count(folder / "papers", cache=cache, **options).papers
        return {Path(paper.file).name: paper for paper in papers}

    built_in, listed = by_file(), by_file(keywords=folder / "keywords.txt")
    included, used, used_with_list = {}, {}, {}
    for file, row in labels.items():
        named = set(row["models_used"].split(";"))
        ours = {"yes"} if built_in[file].status == "included" else set()
        included[file] = (ours, {row["relevant"]} & {"yes"})
        used[file] = (set(built_in[file].models_used) & keywords, named & keywords)
        # Under the list, every numbered GPT counts as the keyword GPT.
        families = {re.sub(r"^GPT-\d.*", "GPT", name) for name in named}
        used_with_list[file] = (set(listed[file].models_used), families & keywords)
    return {
        "included": whole_and_held_out(included),
        "models_used": whole_and_held_out(used),
        "models_used_with_keywords": whole_and_held_out(used_with_list),
    }


def score_applications(folder, taxonomy=None):
    rows = rows_of(folder / "labelled" / "applications.csv")
    with tempfile.TemporaryDirectory() as scratch:
        # The survey sees titles and abstracts only.
        export = Path(scratch, "titles.csv")
        with export.open("w", encoding="utf-8", newline="") as file:
            texts = ([i, row["title"], row["abstract"]] for i, row in enumerate(rows))
            csv.writer(file).writerows([["id", "title", "abstract"], *texts])
        if taxonomy:
            Path(scratch, "changes.toml").write_text(taxonomy)
        changes = Path(scratch, "changes.toml") if taxonomy else None
        papers = {paper.id: paper for paper in survey.count(export, taxonomy=changes).papers}
    pairs = {}
    for i, row in enumerate(rows):
        filed = set(row["labels"].split(";"))
        found = papers[str(i)].applications if str(i) in papers else ()
        ours = {TEN[name] for name in found if name in TEN}
        ours -= {same for label, same in COUNTS_NEITHER_WAY.items() if label in filed} - filed
        pairs[row["title"]] = (ours, filed & set(TEN.values()))
    return whole_and_held_out(pairs)


def score(folder):
    apart = '[applications."Code Completion"]\nwithin = ""'
    return {
        **score_papers(folder),
        "applications": score_applications(folder),
        "applications_with_completion_apart": score_applications(folder, apart),
    }
