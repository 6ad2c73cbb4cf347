"""Predictions that were made elsewhere."""

from collections.abc import Iterable
from dataclasses import fields
from functools import partial
from pathlib import Path

from se_cli.files import file_hash, value_hash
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
        {"file": _content(path), "layout": said},
        kind="outside",
        reads=(),
        remade_with=("evalkit.reading", "se_cli.pipeline.reading", __name__),
        settings={"file": path.name},
        files=(path,),
    )


def _content(path: Path) -> str:
    """Parquet and `save_to_disk` keep one table in a folder of files."""
    if not path.is_dir():
        return file_hash(path)
    files = (each for each in path.rglob("*") if each.is_file())
    return value_hash({each.relative_to(path).as_posix(): file_hash(each) for each in files})


def _read(path: Path, layout: Layout, request: Request) -> Iterable[Row]:
    """A file answers the whole split, even where only a sample is scored."""
    by_id = {row["id"]: row for row in read_predictions(path, list(request.split), layout)}
    return [by_id[example["id"]] for example in request.examples]
