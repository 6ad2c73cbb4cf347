"""A survey's frequency tables, in which every count keeps the papers that it counts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from se_cli.report.table import Table, Value
from survey import Paper, Skipped, Survey

UNKNOWN = "unknown"
LEAST_STUDIED = 2
_DATASETS_PER_APPLICATION = 3

Counted = list[Paper] | list[Skipped]
Cell = Value | Counted


@dataclass(frozen=True)
class Tally:
    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()

    def table(self) -> Table:
        rows = [[len(c) if isinstance(c, list) else c for c in row] for row in self.rows]
        return Table(self.name, self.title, self.columns, rows, self.notes)


def noun(survey: Survey) -> str:
    """What the tables call the things that the survey looked for."""
    return "model" if survey.about_models else "keyword"


def included(survey: Survey) -> list[Paper]:
    return [paper for paper in survey.papers if paper.status == "included"]


def grouped(
    papers: Iterable[Paper], labels: Callable[[Paper], Iterable[str]]
) -> dict[str, list[Paper]]:
    """Papers by label, the commonest label first."""
    groups = defaultdict(list)
    for paper in papers:
        for label in labels(paper):
            groups[label].append(paper)
    return dict(sorted(groups.items(), key=lambda item: (-len(item[1]), item[0].casefold())))


def by_application(survey: Survey) -> dict[str, list[Paper]]:
    return grouped(included(survey), lambda paper: paper.applications)


def venues(survey: Survey) -> Tally:
    papers = included(survey)
    years = sorted({paper.year for paper in papers}, key=lambda year: (year is None, year))
    groups = grouped(papers, lambda paper: [paper.venue or UNKNOWN])
    ordered = [*sorted(groups.items(), key=lambda item: item[0] == UNKNOWN), ("Total", papers)]
    rows: list[list[Cell]] = [
        [venue, *([p for p in group if p.year == year] for year in years), group]
        for venue, group in ordered
    ]
    columns = ["Venue", *(str(year or UNKNOWN) for year in years), "Total"]
    return Tally("venues", "Included papers by venue and year", columns, rows)


def applications(survey: Survey) -> Tally:
    rows: list[list[Cell]] = [[name, group] for name, group in by_application(survey).items()]
    if without := [paper for paper in included(survey) if not paper.applications]:
        rows.append([UNKNOWN, without])
    note = "A paper may count under several applications."
    return Tally("applications", "Application frequency", ["Application", "Papers"], rows, [note])


def least_studied(survey: Survey) -> Tally:
    groups: dict[str, list[Paper]] = {name: [] for name in survey.applications}
    groups |= by_application(survey)
    rare = [name for name, group in groups.items() if len(group) <= LEAST_STUDIED]
    rare.sort(key=lambda name: (-len(groups[name]), name.casefold()))
    return Tally(
        "least_studied",
        "Least studied and unstudied applications",
        ["Application", "Papers"],
        [[name, groups[name]] for name in rare],
    )


def models(survey: Survey, *, every_keyword: bool) -> Tally:
    """With `every_keyword`, those that no paper names have a row too."""
    excluded = [paper for paper in survey.papers if paper.status == "excluded"]
    columns = {
        "Used": grouped(included(survey), lambda paper: paper.models_used),
        "Only mentioned": grouped(included(survey), lambda paper: paper.models_mentioned),
        "In excluded papers": grouped(excluded, lambda p: (*p.models_used, *p.models_mentioned)),
        "Coincidence": grouped(survey.papers, lambda paper: paper.coincidences),
    }
    names = {name for groups in columns.values() for name in groups}
    names.update(survey.keywords if every_keyword else ())
    counted = {
        name: [groups.get(name, []) for groups in columns.values()] for name in sorted(names)
    }
    order = sorted(counted, key=lambda name: [-len(group) for group in counted[name]])
    note = "Counts are papers. Used and Only mentioned count included papers."
    rows: list[list[Cell]] = [[name, *counted[name]] for name in order]
    heading = noun(survey).capitalize()
    return Tally("models", f"{heading} frequency", [heading, *columns], rows, [note])


def top_models(survey: Survey) -> Tally:
    rows: list[list[Cell]] = []
    for application, papers in by_application(survey).items():
        groups = grouped(papers, lambda paper: paper.models_used)
        most = max(map(len, groups.values()), default=0)
        rows += [[application, papers, name, g] for name, g in groups.items() if len(g) == most]
    heading = f"Most used {noun(survey)}"
    columns = ["Application", "Papers", heading, "Papers using it"]
    note = f"{noun(survey).capitalize()}s that tie each have a row."
    return Tally("top_models", f"{heading} per application", columns, rows, [note])


def top_datasets(survey: Survey) -> Tally:
    rows: list[list[Cell]] = []
    for application, papers in by_application(survey).items():
        groups = grouped(papers, lambda paper: paper.datasets)
        least = min(list(map(len, groups.values()))[:_DATASETS_PER_APPLICATION], default=0)
        rows += [[application, papers, name, g] for name, g in groups.items() if len(g) >= least]
    columns = ["Application", "Papers", "Dataset", "Papers using it"]
    note = f"The first {_DATASETS_PER_APPLICATION} for each application, and any that tie."
    return Tally("top_datasets", "Most used datasets per application", columns, rows, [note])
