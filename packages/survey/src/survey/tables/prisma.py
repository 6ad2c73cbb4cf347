"""The counts of a PRISMA 2020 flow diagram, in which each record ends in one place."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from survey.papers import Paper, Survey
from survey.review.applying import BY_A_PERSON
from survey.scope import is_outside_years
from survey.tables.tally import Cell, Tally, grouped, included

_SET_ASIDE = {
    "artifact": "Artifacts set aside",
    "front matter": "Front matter set aside",
    "unreadable": "Entries that could not be read",
}
_NO_FULL_TEXT = re.compile(r"(?i)not retrieved|no full.?text|full.?text (?:is )?(?:un|not )avail")
_OUTSIDE = "Records outside the years"
_UNDECIDED = "Records awaiting a decision"
_ON_ABSTRACT = "Records excluded on title and abstract"
_ON_TITLE = "Records excluded on title alone"
_NOT_RETRIEVED = "Reports not retrieved"
_UNREADABLE = "Reports unreadable"
_ON_FULL_TEXT = "Reports excluded on full text"
_KEPT_ON_FULL_TEXT = "Included on full text"
_KEPT_ON_ABSTRACT = "Included on title and abstract alone"
_KEPT_ON_TITLE = "Included on title alone"


def flow(survey: Survey) -> Tally:
    ends: dict[str, list[Paper]] = defaultdict(list)
    for paper in survey.papers:
        ends[_end(paper)].append(paper)

    def steps(*names: str) -> list[tuple[str, Cell]]:
        return [(name, ends[name]) for name in names]

    assessed = ends[_ON_FULL_TEXT] + ends[_KEPT_ON_FULL_TEXT]
    # A paper stands here once for each record or file that was merged into it.
    merged = [paper for paper in survey.papers for _ in paper.sources[1:]]
    stages: dict[str, list[tuple[str, Cell]]] = {
        "Identification": [
            *_sources(survey),
            ("Records and files identified", sum(survey.inputs.values())),
            ("Duplicates, and PDFs joined to their records", merged),
            *(
                (label, [entry for entry in survey.skipped if entry.kind == kind])
                for kind, label in _SET_ASIDE.items()
            ),
            *steps(_OUTSIDE),
        ],
        "Screening": [
            ("Records screened", [paper for paper in survey.papers if _end(paper) != _OUTSIDE]),
            *steps(_UNDECIDED, _ON_ABSTRACT, _ON_TITLE),
            *_reasons(ends[_ON_ABSTRACT] + ends[_ON_TITLE], "Record"),
            ("Reports sought for retrieval", ends[_NOT_RETRIEVED] + ends[_UNREADABLE] + assessed),
            *steps(_NOT_RETRIEVED, _UNREADABLE),
            ("Reports assessed for eligibility", assessed),
            *steps(_ON_FULL_TEXT),
            *_reasons(ends[_ON_FULL_TEXT], "Report"),
        ],
        "Included": [
            *steps(_KEPT_ON_FULL_TEXT, _KEPT_ON_ABSTRACT, _KEPT_ON_TITLE),
            ("Studies included", included(survey)),
        ],
    }
    rows = [[stage, step, cell] for stage, found in stages.items() for step, cell in found]
    return Tally("prisma", "PRISMA 2020 flow", ["Stage", "Step", "Count"], rows)


def _end(paper: Paper) -> str:
    if is_outside_years(paper):
        return _OUTSIDE
    if paper.status == "included":
        on_record = _KEPT_ON_ABSTRACT if paper.abstract else _KEPT_ON_TITLE
        return _KEPT_ON_FULL_TEXT if paper.file else on_record
    if paper.status != "excluded":
        return _UNREADABLE if paper.status == "unreadable" else _UNDECIDED
    if _NO_FULL_TEXT.search(paper.reason):
        return _NOT_RETRIEVED
    return _ON_FULL_TEXT if paper.file else _ON_ABSTRACT if paper.abstract else _ON_TITLE


def _sources(survey: Survey) -> Iterator[tuple[str, Cell]]:
    """The table gets published, so it shows a file's folders only to tell equal names apart."""
    paths = [Path(source).parts for source in survey.inputs]
    for parts, number in zip(paths, survey.inputs.values(), strict=True):
        telling = (n for n in range(1, len(parts)) if sum(p[-n:] == parts[-n:] for p in paths) == 1)
        yield f"From {Path(*parts[-next(telling, len(parts)) :])}", number


def _reasons(papers: list[Paper], noun: str) -> Iterator[tuple[str, Cell]]:
    def key(paper: Paper) -> str:
        return " ".join(paper.reason.casefold().split()).rstrip(".")

    spelled = {key(paper): paper.reason for paper in sorted(papers, key=lambda p: p.reason)[::-1]}

    def step(paper: Paper) -> list[str]:
        who = "a person" if "status" in paper.decided else "the tool"
        reason = spelled[key(paper)]
        return [f"{noun}s excluded by {who}: {reason}".removesuffix(f": {BY_A_PERSON}")]

    yield from grouped(papers, step).items()
