"""A file of candidate repairs, and adding to it the verdicts of tests or the marks of people."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import evalkit
from evalkit import EvalError, Execution, ExecutionSettings, Marking
from se_cli import predictions as stored
from se_cli.errors import StudyError
from se_cli.files import file_hash
from se_cli.outputs import Notify, check_folder, log_note, writing_to
from se_cli.pipeline.answered import Answered, answered
from se_cli.pipeline.reading import Layout, read_predictions
from se_cli.pipeline.systems.system import Progress, no_progress
from se_cli.tasks import find_task, prepare_predictions

Row = Mapping[str, Any]

_TASK = "bug-fixing"


@dataclass(frozen=True)
class Repairs:
    """A file of candidates, with the bugs that it answers."""

    file: Path
    test: Answered
    predictions: Sequence[Row]
    # Whether a --limit chose these bugs. A file that merely stops early must not pass for that.
    is_limited: bool = False

    def check_out(self, out: Path) -> None:
        names = [out.name, stored.manifest_path(out).name]
        check_folder(out.parent, names, inputs=self._inputs)

    def write(self, out: Path, rows: Sequence[Row], how: Row, notify: Notify = log_note) -> None:
        """Write the same predictions with more on them, so that scoring finds their references."""
        first = {example["id"] for example in self.test.pool[: len(rows)]}
        is_start = len(rows) < len(self.test.pool) and first == {row["id"] for row in rows}
        limit = len(rows) if is_start and self.is_limited else None
        settings = {"split": self.test.file.stem, "limit": limit}
        source = {"file": self.file.name, "sha256": file_hash(self.file)}
        manifest = {"format": stored.FORMAT, "settings": settings, "from": source, **how}
        kind = f"predictions {out.name}"
        with writing_to(out.parent, kind=kind, inputs=self._inputs, notify=notify) as folder:
            folder.text(out.name, "".join(json.dumps(row) + "\n" for row in rows))
            folder.json(stored.manifest_path(out).name, manifest)

    @property
    def _inputs(self) -> list[Path]:
        return [self.file, stored.manifest_path(self.file), self.test.file]


def read_repairs(
    file: Path,
    references: Path,
    layout: Layout = Layout(),  # noqa: B008
    *,
    limit: int | None = None,
    notify: Callable[[str], None] = log_note,
) -> Repairs:
    """The file may answer only some of the bugs. `limit` keeps the first of those."""
    task = find_task(_TASK)
    test = answered(
        task,
        [file],
        references,
        Layout(),
        inputs=None,
        train=None,
        train_inputs=None,
        notify=notify,
    )
    rows = {row["id"]: row for row in _read(file, test.examples, layout)}
    examples = [example for example in test.examples if example["id"] in rows]
    if len(examples) < len(test.examples):
        notify(f"{file} answers {len(examples):,} of the {len(test.examples):,} bugs.")
    kept = {example["id"] for example in examples[:limit]}
    chosen = [row for id, row in rows.items() if id in kept]
    prepared = prepare_predictions(task, examples[:limit], chosen, language=test.language)
    is_limited = len(prepared) in (limit, len(test.examples))
    return Repairs(file, test, prepared, is_limited)


def _read(file: Path, examples: Sequence[Row], layout: Layout) -> Sequence[Row]:
    try:
        return read_predictions(file, examples, layout)
    except EvalError as refusal:
        try:
            some = evalkit.read_predictions(
                file, format=layout.format, column=layout.column, id_column=layout.id_column
            )
        except EvalError:
            raise refusal from None
        ids = [row["id"] for row in some]
        given = set(ids)
        own = [example for example in examples if example["id"] in given]
        if len(own) < len(ids) or ids == list(map(str, range(len(ids)))):  # it has no ids
            raise
        return read_predictions(file, own, layout)


def execute_file(
    repairs: Repairs,
    out: Path,
    settings: ExecutionSettings,
    *,
    jobs: int | None = None,
    cache: Path | None = None,
    progress: Progress = no_progress,
    notify: Notify = log_note,
) -> Execution:
    """Write the predictions to `out` with a verdict on each candidate."""
    repairs.check_out(out)
    done = evalkit.execute(
        repairs.predictions, repairs.test.pool, settings, jobs=jobs, cache=cache, progress=progress
    )
    repairs.write(out, done.predictions, {"execution": settings.identity | done.summary}, notify)
    return done


def mark_file(
    repairs: Repairs, sheets: Sequence[Path], out: Path, *, notify: Notify = log_note
) -> Marking:
    """Write the predictions to `out` with `correct` on each plausible candidate that is marked."""
    if len({sheet.resolve() for sheet in sheets}) < len(sheets):
        raise StudyError("One sheet is given twice. Give each person's own.")
    marks, test = list(map(evalkit.read_marks, sheets)), repairs.test
    done = evalkit.apply_marks(repairs.predictions, test.pool, marks, language=test.language)
    repairs.write(out, done.predictions, {"marks": done.summary}, notify)
    return done
