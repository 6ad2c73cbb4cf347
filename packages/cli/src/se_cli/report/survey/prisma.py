"""The counts of a PRISMA 2020 flow diagram."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from se_cli.report.survey.tallies import Cell, Tally, grouped, included
from survey import Paper, Survey

_SET_ASIDE = {
    "artifact": "Artifacts set aside",
    "front matter": "Front matter set aside",
    "unreadable": "Entries that could not be read",
}


def flow(survey: Survey) -> Tally:
    papers, chosen = list(survey.papers), included(survey)
    by_abstract = [paper for paper in papers if paper.file is None]
    dropped = [paper for paper in by_abstract if paper.status == "excluded"]
    kept = [paper for paper in by_abstract if paper.status != "excluded"]
    with_pdf = [paper for paper in papers if paper.file is not None]
    assessed = [paper for paper in with_pdf if paper.status != "unreadable"]
    # A paper stands here once for each record or file that was merged into it.
    merged = [paper for paper in papers for _ in paper.sources[1:]]
    stages: dict[str, list[tuple[str, Cell]]] = {
        "Identification": [
            *_sources(survey),
            ("Records and files identified", sum(survey.inputs.values())),
            ("Duplicates, and PDFs joined to their records", merged),
            *(
                (label, [entry for entry in survey.skipped if entry.kind == kind])
                for kind, label in _SET_ASIDE.items()
            ),
        ],
        "Screening": [
            ("Records screened", papers),
            ("Records excluded on title and abstract", dropped),
            *_reasons(dropped, "Record"),
            ("Reports sought for retrieval", kept + with_pdf),
            ("Reports not retrieved", kept),
            ("Reports unreadable", [p for p in with_pdf if p.status == "unreadable"]),
            ("Reports assessed for eligibility", assessed),
            *_reasons([paper for paper in assessed if paper.status == "excluded"], "Report"),
        ],
        "Included": [
            ("Included on full text", [paper for paper in chosen if paper.file]),
            ("Included on title and abstract alone", kept),
            ("Studies included", chosen),
        ],
    }
    rows = [[stage, step, cell] for stage, steps in stages.items() for step, cell in steps]
    return Tally("prisma", "PRISMA 2020 flow", ["Stage", "Step", "Count"], rows)


def _sources(survey: Survey) -> Iterator[tuple[str, Cell]]:
    """The table gets published, so it shows a file's folders only to tell equal names apart."""
    names = Counter(Path(source).name for source in survey.inputs)
    for source, number in survey.inputs.items():
        name = Path(source).name
        yield f"From {name if names[name] == 1 else source}", number


def _reasons(papers: list[Paper], noun: str) -> Iterator[tuple[str, Cell]]:
    def step(paper: Paper) -> list[str]:
        who = "a person" if "status" in paper.decided else "the tool"
        return [f"{noun}s excluded by {who}: {paper.reason}".removesuffix(": decided by a person")]

    yield from grouped(papers, step).items()
