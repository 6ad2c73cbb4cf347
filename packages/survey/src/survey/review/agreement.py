"""How far reviewers agree: Cohen's kappa on inclusion, and their conflicts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean

from survey.errors import SurveyError
from survey.papers import Conflict, Paper, StrPath, Survey
from survey.reading.records import find_doi, title_key
from survey.review.combining import assign, combine, opinions, spellings_of
from survey.review.decisions import RESOLVING, Decision, open_decisions, read_decisions
from survey.review.directory import Directory


@dataclass(frozen=True)
class Pair:
    """Two reviewers, on the papers whose inclusion both have decided."""

    first: str
    second: str
    both_include: int
    only_first: int
    only_second: int
    both_exclude: int
    kappa: float | None  # None where chance alone would have them agree on every paper


@dataclass(frozen=True)
class Agreement:
    kappa: float | None  # with more than two reviewers, the mean over pairs
    papers: int  # whose inclusion two reviewers or more have decided
    agreed: int  # of these
    decided_once: int
    pairs: tuple[Pair, ...]
    conflicts: tuple[Conflict, ...]  # still open
    resolved: tuple[Conflict, ...]
    warnings: tuple[str, ...]


def agreement(files: Iterable[StrPath], survey: Survey | None = None) -> Agreement:
    """Compare decisions files. Kappa is that of the first decisions, before any resolution.

    With the `survey` that they are about, made without decisions, files that name one paper in
    different ways are matched too.
    """
    sheets = [open_decisions(Path(file)) for file in files]
    decisions, warnings = read_decisions(sheets, Directory(survey.papers) if survey else None)
    reviewers = list(dict.fromkeys(d.reviewer for d in decisions if d.queue != RESOLVING))
    if len(reviewers) < 2:
        raise SurveyError("Agreement needs the decisions of two reviewers. Give a file for each.")
    if survey:
        assigned, unknown = assign(decisions, Directory(survey.papers))
        groups = [(survey.papers[place], rows) for place, rows in assigned.items()]
        warnings += unknown
    else:
        groups = _by_name(decisions)
    spellings = spellings_of(survey) if survey else {}
    verdicts = [
        {n: v.status for n, v in opinions(*group, spellings).items() if "status" in v.decided}
        for group in groups
    ]
    shared = [verdict for verdict in verdicts if len(verdict) > 1]
    pairs = [_pair(shared, *two) for two in combinations(reviewers, 2)]
    kappas = [pair.kappa for pair in pairs if pair.kappa is not None]
    if once := sum(len(verdict) == 1 for verdict in verdicts):
        advice = "" if survey else " If the files name papers in different ways, give --papers."
        warnings.append(f"Papers that only one reviewer decided are left out: {once}.{advice}")
    if shared and not kappas:
        warnings.append("Kappa is undefined, since every decision is the same.")
    conflicts = [conflict for group in groups for conflict in combine(*group, spellings)[1]]
    return Agreement(
        kappa=fmean(kappas) if kappas else None,
        papers=len(shared),
        agreed=sum(len(set(verdict.values())) == 1 for verdict in shared),
        decided_once=once,
        pairs=tuple(pairs),
        conflicts=tuple(c for c in conflicts if c.resolution is None),
        resolved=tuple(c for c in conflicts if c.resolution is not None),
        warnings=tuple(warnings),
    )


def _by_name(decisions: Sequence[Decision]) -> list[tuple[Paper, list[Decision]]]:
    """Group the rows as well as their names allow, around papers of which nothing is known."""
    rows = [(d, find_doi(d.paper) or _plain(d.paper), title_key(d.title)) for d in decisions]
    # Ids may differ between reviewers, so a noted title leads, unless several papers share it.
    uses = Counter((who, title) for who, _, title in {(d.reviewer, n, t) for d, n, t in rows})
    shared = {title for (_, title), number in uses.items() if number > 1}
    titles = {name: title for _, name, title in rows if title and title not in shared}
    groups: dict[str, list[Decision]] = defaultdict(list)
    for decision, name, title in rows:
        groups[name if title and title in shared else title or titles.get(name, name)].append(
            decision
        )
    return [(_blank(group), group) for group in groups.values()]


def _plain(name: str) -> str:
    name = name.casefold()
    if name.endswith(".pdf"):
        name = name.replace("\\", "/").rpartition("/")[2].removesuffix(".pdf")
    return title_key(name) if name.count(" ") > 2 else name


def _blank(rows: Sequence[Decision]) -> Paper:
    title = max(row.title for row in rows)
    return Paper(
        id=rows[0].paper, file=None, title=title, status="undecided", reason="", basis="nothing"
    )


def _pair(verdicts: Sequence[Mapping[str, str]], first: str, second: str) -> Pair:
    from sklearn.metrics import cohen_kappa_score

    both = [
        (verdict[first] == "included", verdict[second] == "included")
        for verdict in verdicts
        if first in verdict and second in verdict
    ]
    cells = Counter(both)
    is_defined = len({choice for pair in both for choice in pair}) == 2
    return Pair(
        first,
        second,
        both_include=cells[True, True],
        only_first=cells[True, False],
        only_second=cells[False, True],
        both_exclude=cells[False, False],
        kappa=float(cohen_kappa_score(*zip(*both, strict=True))) if is_defined else None,
    )
