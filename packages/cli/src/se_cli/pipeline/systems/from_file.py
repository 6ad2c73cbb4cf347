"""Predictions that were made elsewhere."""

from collections.abc import Iterable
from dataclasses import fields
from functools import partial
from pathlib import Path

from se_cli.files import file_hash
from se_cli.pipeline.reading import Layout, read_predictions
from se_cli.pipeline.systems.system import Request, Row, System


def from_file(name: str, path: Path, layout: Layout) -> System:
    said = {
        field.name: value
        for field in fields(layout)
        if field.compare and (value := getattr(layout, field.name)) != field.default
    }
    return System(
        name,
        partial(_read, path, layout),
        {"file": file_hash(path), "layout": said},
        kind="outside",
        reads=(),
        remade_with=("evalkit.reading", "se_cli.pipeline.reading", __name__),
        settings={"file": path.name},
        files=(path,),
    )


def _read(path: Path, layout: Layout, request: Request) -> Iterable[Row]:
    """A file answers the whole split, even where only a sample is scored."""
    by_id = {row["id"]: row for row in read_predictions(path, list(request.split), layout)}
    return [by_id[example["id"]] for example in request.examples]
