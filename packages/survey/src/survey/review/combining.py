"""Several reviewers' decisions as one, with their conflicts. None is settled by a rule."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from survey.errors import SurveyError
from survey.labelling.taxonomy import RENAMED
from survey.papers import LABELS, LISTS, Conflict, Paper, Survey
from survey.review.applying import BY_A_PERSON, DEFERRED, Spellings, decide, opinion
from survey.review.decisions import FIELD, RESOLVING, Decision
from survey.review.directory import Directory
from survey.review.fingerprints import cell_of


def apply_decisions(survey: Survey, decisions: Iterable[Decision]) -> Survey:
    papers, spellings = list(survey.papers), spellings_of(survey)
    assigned, warnings = assign(decisions, Directory(papers))
    conflicts = []
    for place, rows in assigned.items():
        papers[place], found = combine(papers[place], rows, spellings)
        conflicts += [conflict for conflict in found if conflict.resolution is None]
        for name in (name for column in LISTS for name in getattr(papers[place], column)):
            if name.casefold() not in spellings:
                spellings[name.casefold()] = name
                source = max(rows, key=lambda row: name in " ".join(row.cells.values())).source
                warnings.append(f"{source}: '{name}' is a new name; counted as written.")
    if conflicts:
        warnings.append(
            f"Open conflicts between reviewers: {len(conflicts)}. What they dispute is not counted."
        )
    return replace(
        survey,
        papers=tuple(papers),
        conflicts=tuple(conflicts),
        warnings=(*survey.warnings, *warnings),
    )


def spellings_of(survey: Survey) -> dict[str, str]:
    found = (name for paper in survey.papers for label in LISTS for name in getattr(paper, label))
    names = (*found, *survey.keywords, *survey.applications, *survey.names)
    renamed = {old.casefold(): new for old, new in RENAMED.items()}
    return renamed | {name.casefold(): name for name in names}


def assign(
    decisions: Iterable[Decision], directory: Directory
) -> tuple[dict[int, list[Decision]], list[str]]:
    """The decisions by their paper's place, and warnings."""
    assigned, warnings = defaultdict(list), []
    for decision in decisions:
        found = directory.look_up(decision.paper, decision.title)
        if len(found) > 1:
            ids = ", ".join(directory.papers[i].id for i in found[:10])
            raise SurveyError(f"{decision.source}: '{decision.paper}' could be {ids}. Give the id.")
        if found:
            assigned[found[0]].append(decision)
        else:
            warnings.append(f"{decision.source}: no paper here is '{decision.paper}'.")
    return assigned, warnings


def opinions(
    paper: Paper, decisions: Iterable[Decision], spellings: Spellings, *, resolving: bool = False
) -> dict[str, Paper]:
    """The paper as each reviewer sees it, or as each has resolved it."""
    rows = defaultdict(list)
    for decision in decisions:
        if (decision.queue == RESOLVING) == resolving:
            rows[decision.reviewer].append(decision)
    return {reviewer: opinion(paper, own, spellings) for reviewer, own in rows.items()}


def combine(
    paper: Paper, decisions: Sequence[Decision], spellings: Spellings
) -> tuple[Paper, list[Conflict]]:
    """The paper as decided, and its conflicts, open or resolved."""
    first = opinions(paper, decisions, spellings)
    final = opinions(paper, decisions, spellings, resolving=True)
    views = [*first.values(), *final.values()]
    if len(views) <= 1:
        return next(iter(views), paper), []
    agreed, conflicts = {}, []
    said, ruled = _statements(first), _statements(final)
    for label in said | ruled:
        last = ruled.get(label) or said[label]
        if not _differ(last):
            agreed[label] = next(iter(last.values()))
        if _differ(last) or _differ(said.get(label, {})):
            values = last if _differ(last) else said[label]
            conflicts.append(Conflict(paper.id, paper.title, label, values, agreed.get(label)))
    if agreed.get("status") == "excluded":  # its other labels are counted nowhere
        conflicts = [conflict for conflict in conflicts if conflict.label == "status"]
    deciding = final if "status" in ruled else first
    merged = _merged(paper, agreed, list(deciding.values()), views, spellings)
    for conflict in conflicts:
        if conflict.resolution is None:
            merged = _left_open(merged, conflict)
    return merged, conflicts


def _statements(views: Mapping[str, Paper]) -> dict[str, dict[str, str]]:
    """For each label or own field, what the reviewers who set it say."""
    said: dict[str, dict[str, str]] = defaultdict(dict)
    for reviewer, view in views.items():
        for label in (label for label in LABELS if label in view.decided):
            said[label][reviewer] = cell_of(view, label) or "none"
        for name, values in view.fields.items():
            said[FIELD + name][reviewer] = "; ".join(values)
    return dict(said)


def _differ(values: Mapping[str, str]) -> bool:
    return len({frozenset(value.casefold().split("; ")) for value in values.values()}) > 1


def _merged(
    paper: Paper,
    agreed: Mapping[str, str],
    deciding: Sequence[Paper],
    views: Sequence[Paper],
    spellings: Spellings,
) -> Paper:
    """`deciding` are the views whose status counts. Reasons and notes are kept side by side."""
    cells = {label: value for label, value in agreed.items() if label in LABELS}
    reasons = {v.reason for v in deciding if "status" in v.decided or "reason" in v.decided}
    if "status" in cells and (reasons := reasons - {BY_A_PERSON}):
        cells["reason"] = " / ".join(sorted(reasons))
    cells["note"] = " / ".join(dict.fromkeys(view.note for view in views if view.note))
    merged = decide(paper, cells, spellings)
    doubts = dict(merged.close_calls)
    if deferrals := [v.close_calls[DEFERRED] for v in deciding if DEFERRED in v.close_calls]:
        doubts[DEFERRED] = ", ".join(deferrals)
    fields = {
        label.removeprefix(FIELD): tuple(value.split("; "))
        for label, value in agreed.items()
        if label not in LABELS
    }
    return replace(merged, fields=fields, close_calls=doubts)


def _left_open(paper: Paper, conflict: Conflict) -> Paper:
    """Count only what all reviewers agree on."""
    label = conflict.label
    sides = ", ".join(f"{reviewer} says {value}" for reviewer, value in conflict.values.items())
    paper = replace(
        paper, close_calls={**paper.close_calls, label: f"conflict on {label}: {sides}"}
    )
    if label == "status":
        decided = tuple(other for other in paper.decided if other != label)
        return replace(paper, status="undecided", reason="reviewers disagree", decided=decided)
    if label in LISTS:
        first, *others = (value.split("; ") for value in conflict.values.values())
        shared = tuple(name for name in first if all(name in names for names in others))
        return replace(paper, **{label: shared})  # type: ignore[arg-type]
    if label in ("venue", "year"):
        return replace(paper, **{label: None})  # type: ignore[arg-type]
    return paper
