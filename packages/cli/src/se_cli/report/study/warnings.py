"""The warnings of a study's cells, each kind once."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from se_cli.pipeline.warnings import attributed, without_examples, without_ranges
from se_cli.report.study.view import TaskView
from se_cli.wording import few, listed

_MOST_NAMED = 4
_SCOPE = " This concerns only "
_PART = re.compile(r"(?<![\d,])(?:[\d,]+ to )?(\d[\d,]*) of (?:the )?([1-9][\d,]*) (?!to \d)")


def task_warnings(view: TaskView) -> list[str]:
    return _worded(_named(view))


def warnings_over_tasks(views: Sequence[TaskView]) -> list[str]:
    """Each kind once, after its tasks. Systems are named where it concerns only some."""
    warnings = []
    for view in views:
        own = _named(view)
        for _, warning in own:
            names = list(dict.fromkeys(n for n, other in own if _kind(other) == _kind(warning)))
            whom = "" if set(view.systems) <= set(names) else f" ({few(names)})"
            warnings.append((view.task + whom, warning))
    return _worded(warnings)


def _named(view: TaskView) -> list[tuple[str, str]]:
    """Each warning after the system or the dataset that it concerns."""
    cells = view.outcome.evidence.cells
    found = [
        (row, warning)
        for row in view.rows
        if not row.is_baseline
        for warning in (*(w for place in row.cells for w in cells[place].warnings), *row.warnings)
    ]
    conditions: dict[str, dict[str, None]] = defaultdict(dict)
    for row, warning in found:
        conditions[_kind(warning)][f'"{view.condition_name(row.condition, short=True)}"'] = None
    scopes = {
        kind: f"{_SCOPE}{few(list(own))}." * (len(own) < len(view.conditions))
        for kind, own in conditions.items()
    }
    warnings = [(row.model, warning + scopes[_kind(warning)]) for row, warning in found]
    return warnings + [
        (name, note)
        for row in view.rows
        for name, data in view.cell(row).provenance.get("data", {}).items()
        for note in data["notes"]
    ]


def _worded(warnings: Sequence[tuple[str, str]]) -> list[str]:
    alike: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name, warning in dict.fromkeys(warnings):
        if not _repeats(name, warning, warnings):
            alike[_kind(warning)].append((name, warning))
    lines = (line for own in alike.values() for line in _one_by_one(own) or _together(own))
    return list(map(without_ranges, lines))


def _repeats(name: str, warning: str, warnings: Sequence[tuple[str, str]]) -> bool:
    """A bug with no candidates is an empty prediction too."""
    count, empty, _ = warning.partition(" predictions are empty")
    return bool(empty) and any(
        other == name and text.startswith(f"{count} bugs have no candidates")
        for other, text in warnings
    )


def _one_by_one(warnings: Sequence[tuple[str, str]]) -> list[str]:
    """Each of a few systems with its own count, where the counts are all that differs."""
    texts = {name: without_examples(warning) for name, warning in warnings}
    counts = {
        name: found[0].strip() for name, text in texts.items() if (found := _PART.search(text))
    }
    is_alike = len({_PART.sub("", text, count=1) for text in texts.values()}) == 1
    is_few = len(counts) == len(warnings) <= _MOST_NAMED
    if not (is_alike and is_few and len(set(counts.values())) > 1):
        return []
    first, *others = counts
    text, scope, where = texts[first].partition(_SCOPE)
    likewise = listed(f"{name} ({counts[name]})" for name in others)
    return [f"{first}: {text} Likewise {likewise}.{scope}{where}"]


def _together(warnings: Sequence[tuple[str, str]]) -> list[str]:
    alike = {warning for _, warning in warnings}
    return attributed((name, _mergeable(warning, alike)) for name, warning in warnings)


def _mergeable(warning: str, alike: Collection[str]) -> str:
    """A range out of a range tells nothing, and one system's examples are not another's."""
    if len({found[2] for each in alike if (found := _PART.search(each))}) > 1:
        warning = _PART.sub(_share, warning, count=1)
    return without_examples(warning) if len(alike) > 1 else warning


def _kind(warning: str) -> str:
    return re.sub(r"'[^']*'|[\d,.]*\d(?: to [\d,.]*\d)?", "", without_examples(warning))


def _share(found: re.Match[str]) -> str:
    part, total = (int(number.replace(",", "")) for number in found.groups())
    share = 100 * part / total
    return f"{share:.{0 if 1 <= share <= 99 or part == total else 2}f}% of the "
