"""What stands under a study's tables: what a reader must know of its data and numbers."""

from collections.abc import Iterator, Sequence

from se_cli.pipeline.cutoffs import AT_BEAM, reads_verdicts
from se_cli.report import claims
from se_cli.report.study.view import TaskView
from se_cli.study.analysis.evidence import CellEvidence, Quote
from se_cli.tasks.registry import BUILT_IN
from se_cli.wording import counted, few, listed


def no_baseline(view: TaskView) -> str:
    if any(map(reads_verdicts, view.metrics)):
        return f"No trivial baseline is shown: {claims.NEED_VERDICTS}."
    return "No trivial baseline is shown: they need the inputs or training examples."


def data_notes(view: TaskView) -> Iterator[str]:
    uses: dict[str, dict[str, None]] = {}
    for condition in view.conditions:
        rows = [row for row in view.rows if row.condition == condition]
        cells = [view.cell(row) for row in rows]
        n, size = rows[0].n, cells[0].test_size
        count = counted(n, "example") if n >= size else f"{n:,} of its {size:,} test examples"
        parts = []
        if trained := next((cell for cell in cells if cell.kind == "trained"), None):
            sizes = " then ".join(f"{size:,}" for size in trained.train_sizes)
            parts.append(f"trained on {trained.train} ({sizes} examples)")
        parts.append(f"tested on {cells[0].test} ({count})")
        uses.setdefault(", ".join(parts), {})[view.condition_name(condition, short=True)] = None
    for use, conditions in uses.items():
        yield f"{listed(conditions)}: {use}." if len(uses) > 1 else f"{use[0].upper()}{use[1:]}."
    cells = [view.outcome.evidence.cells[place] for row in view.rows for place in row.cells]
    if devices := dict.fromkeys(device["name"] for cell in cells for device in cell.devices):
        yield f"The models ran on {listed(devices)}."
    yield from origin_notes(view)


def origin_notes(view: TaskView) -> Iterator[str]:
    """Where the data is other than a reader would assume."""
    cells = [view.outcome.evidence.cells[place] for row in view.rows for place in row.cells]
    if mirrored := dict.fromkeys(name for cell in cells for name in cell.unverified_data):
        yield f"From a mirror, and not known to be the published data: {listed(mirrored)}."
    if any(view.cell(row).synthetic for row in view.rows):
        is_built_in = view.task in BUILT_IN
        yield "The data is synthetic" + (
            ": bugs were seeded into working code." if is_built_in else "."
        )
    if worded := dict.fromkeys(cell.test for cell in cells if _is_in_words(cell)):
        yield (
            f"The code of {few(list(worded))} is reduced to lower-case words, with no punctuation."
            + " That is no fair test of a model that expects real code."
            * any(cell.kind in ("chat", "embedding") for cell in cells)
        )
    if applied := dict.fromkeys(c.condition for c in cells if c.settings.get("whole_functions")):
        names = listed(view.condition_name(each, short=True) for each in applied)
        yield f"Edits are applied and whole functions compared in: {names}."


def _is_in_words(cell: CellEvidence) -> bool:
    origin = cell.provenance.get("data", {}).get(cell.test, {}).get("origin", {})
    return any(step.get("words") for step in origin.get("steps", ()))


def baseline_notes(view: TaskView) -> Iterator[str]:
    """A test set has its baselines once, whatever the systems beside them were trained on."""
    pairs = [
        (view.cell(row), view.cell(baseline))
        for row in view.scored_models
        if (baseline := view.strongest_baseline(row))
    ]
    if any(own.train and other.train and own.train != other.train for own, other in pairs):
        source = few(list(dict.fromkeys(other.train or other.test for _, other in pairs)), "or")
        if all(other.train == other.test for _, other in pairs):
            source = "the training split of the dataset that they are tested on"
        yield f"Baselines always learn from {source}."


def judged_notes(view: TaskView) -> list[str]:
    notes: dict[str, list[str]] = {}
    for condition in view.conditions:
        rows = [row for row in view.rows if row.condition == condition and row.measures]
        judged = {row.model: min(m.n or row.n for m in row.measures.values()) for row in rows}
        for note in claims.judged_notes(judged, rows[0].n) if rows else []:
            notes.setdefault(note, []).append(view.condition_name(condition, short=True))
    return [
        note if len(own) == len(view.conditions) else f"{few(own)}: {note}"
        for note, own in notes.items()
    ]


def seed_counts(view: TaskView) -> str:
    """Such as "3 or 5". It is empty where every system has one seed."""
    return " or ".join(map(str, sorted({row.seeds for row in view.rows if row.measures} - {1})))


def pooling_notes(view: TaskView) -> Iterator[str]:
    for label in (label for label, heading in view.metrics.items() if heading.endswith(AT_BEAM)):
        widths = {row.model: row.measures[label].metric for row in view.scored_models}
        if len(set(widths.values())) > 1:
            own = listed(f"{metric} for {model}" for model, metric in widths.items())
            yield f"The systems gave unlike numbers of candidates: {label} is {own}."
    yield from fold_notes(view)


def fold_notes(view: TaskView) -> Iterator[str]:
    if folds := len({c.fold for c in view.outcome.evidence.cells if c.task == view.task} - {None}):
        yield f"Predictions are pooled over {folds} folds."


def leak_notes(view: TaskView) -> Iterator[str]:
    leaks = {
        f"{row.leaked:,} of {row.n:,} in {view.cell(row).test}": None
        for row in view.rows
        if row.leaked
    }
    if leaks:
        yield f"Test examples that also occur in training data: {few(list(leaks))}."


def quote_notes(quotes: Sequence[Quote]) -> list[str]:
    if not quotes:
        return []
    sources = listed(dict.fromkeys(quote.source for quote in quotes))
    notes = dict.fromkeys(note for quote in quotes for note in quote.notes)
    return [f"Quoted numbers were not computed here. They are from {sources}.", *notes]
