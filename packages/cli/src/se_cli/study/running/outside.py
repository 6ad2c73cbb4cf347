"""Reading the references and predictions that a study is given as files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import evalkit
from se_cli.errors import StudyError

Row = Mapping[str, Any]


def read_examples(
    path: Path, inputs: Path | None, *, input_column: str | None = None, **layout: Any
) -> list[Row]:
    """`inputs` is a file that runs parallel to the references, as in CodeXGLUE."""
    with _naming_the_key():
        rows = evalkit.read_references(
            path, input_column=None if inputs else input_column, **layout
        )
    if inputs is None:
        return [{"input": "", **row} for row in rows]
    shared = {key: layout.get(key) for key in ("format", "id_column")}
    texts = read_predictions(inputs, rows, column=input_column, **shared)
    by_id = {row["id"]: " ".join(str(each["value"]) for each in row["outputs"]) for row in texts}
    return [{**row, "input": by_id[row["id"]]} for row in rows]


def read_predictions(path: Path, references: Sequence[Row], **layout: Any) -> Sequence[Row]:
    with _naming_the_key():
        return evalkit.read_predictions(path, references=references, **layout)


@contextmanager
def _naming_the_key() -> Iterator[None]:
    try:
        yield
    except evalkit.EvalError as error:
        raise StudyError(
            f"{error}\nIf the file was misread, its `layout` in the study can say how to read it."
        ) from error
