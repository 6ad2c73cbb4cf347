"""`se data`: the commands that describe datasets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from se_cli.commands.terminal import JsonFlag, print_json, print_table
from se_cli.report.table import Table

if TYPE_CHECKING:
    from datasets_se import Dataset

app = typer.Typer()

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A dataset's folder.")]


def heading(dataset: "Dataset") -> str:
    synthetic = ", synthetic bugs" if dataset.synthetic else ""
    return f"{dataset.name} ({dataset.task}, {dataset.language}{synthetic})"


def described(dataset: "Dataset") -> dict[str, Any]:
    return {**vars(dataset), "folder": str(dataset.folder)}


@app.command("list")
def list_(as_json: JsonFlag = False) -> None:
    """Show the published datasets that `se data build` knows."""
    import datasets_se

    sources = datasets_se.catalogue().values()
    if as_json:
        fields = ["name", "title", "task", "language", "splits", "download_bytes", "layout", "licence", "citation"]
        print_json({"datasets": [{f: getattr(source, f) for f in fields} for source in sources]})
        return
    splits = ("train", "valid", "test")
    rows = [[s.name, s.task, s.language, *map(s.splits.get, splits), s.title] for s in sources]
    columns = ["Name", "Task", "Language", "Train", "Valid", "Test", "What it is"]
    note = "Counts are the published ones. Data with no published split is split by commit."
    print_table(Table("datasets", "Published datasets", columns, rows, [note]))
