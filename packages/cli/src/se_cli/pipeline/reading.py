"""Reading the references and predictions that come as files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import evalkit
from evalkit import EvalError
from se_cli.tasks import Task

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Layout:
    """What the user said of a file. None leaves it to be recognised."""

    format: str | None = None
    column: str | None = None
    id_column: str | None = None
    input_column: str | None = None
    candidates: int = 1
    # What the user calls each of these settings: a flag, or a key of a study file.
    names: Mapping[str, str] = field(default_factory=dict, compare=False)
    verdict_column: str | None = None


@dataclass(frozen=True)
class ExamplesFile:
    """Examples that are read anew each time, so that a large training set is never held."""

    path: Path
    task: Task
    layout: Layout
    inputs: Path | None = None  # a file that runs parallel to it, as in CodeXGLUE
    split: str | None = None  # within a folder that holds several

    def __iter__(self) -> Iterator[Row]:
        if self.inputs is None:
            return self._rows(self.layout)
        rows = list(self._rows(replace(self.layout, input_column=None)))
        names = {**self.layout.names, "column": self.layout.names.get("input_column", "")}
        parallel = replace(self.layout, column=self.layout.input_column, names=names)
        try:
            texts = read_predictions(self.inputs, rows, parallel)
        except EvalError as error:
            raise EvalError(f"Reading the inputs as if predictions: {error}") from None
        by_id = {row["id"]: " ".join(str(o["value"]) for o in row["outputs"]) for row in texts}
        return ({**row, "input": by_id[row["id"]]} for row in rows)

    def _rows(self, layout: Layout) -> Iterator[Row]:
        with _naming_the_setting(layout):
            yield from evalkit.stream_references(
                self.path,
                task=self.task.for_libraries,
                format=layout.format,
                column=layout.column,
                id_column=layout.id_column,
                input_column=layout.input_column,
                split=self.split,
            )


def read_predictions(path: Path, examples: Sequence[Row], layout: Layout) -> Sequence[Row]:
    try:
        with _naming_the_setting(layout):
            return evalkit.read_released(
                path,
                examples,
                verdict_column=layout.verdict_column,
                format=layout.format,
                column=layout.column,
                id_column=layout.id_column,
            ) or evalkit.read_predictions(
                path,
                references=examples,
                format=layout.format,
                column=layout.column,
                id_column=layout.id_column,
                candidates=layout.candidates,
            )
    except EvalError as error:
        if any("hunk_of" in (row.get("meta") or {}) for row in examples):
            raise EvalError(
                f"{error} The references are hunks, and each needs a prediction. Score whole "
                "functions or edits against the dataset from before it was cut."
            ) from None
        raise


@contextmanager
def _naming_the_setting(layout: Layout) -> Iterator[None]:
    try:
        yield
    except EvalError as error:
        if name := layout.names.get(error.setting or ""):
            raise EvalError(f"{error} See {name}.") from None
        raise
