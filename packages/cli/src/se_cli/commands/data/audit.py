"""`se data audit`: leakage, copies and faulty rows."""

import os
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from se_cli.commands.data.options import Folder
from se_cli.commands.data.printing import described, heading, print_written
from se_cli.commands.terminal import JsonFlag, print_json, print_table, progress, say, warn
from se_cli.report.table import Table, shown

if TYPE_CHECKING:
    from datasets_se import Audit, Dataset, Example

app = typer.Typer()

_SHOWN_CHARACTERS = 200
_PROBLEMS = {
    "duplicates": "Copies of an earlier row",
    "near_duplicates": "Near copies of an earlier row",
    "in_train": "Copies of a training row",
    "near_train": "Near copies of a training row",
    "conflicting": "Input occurs with another target",
    "empty": "Empty input or target",
    "unchanged": "Fix equals its input",
    "answer_in_input": "Answer is in the input",
    "ambiguous_edit": "Edit fits in several places",
    "inapplicable_edit": "Edit does not fit its input",
}


@app.command()
def audit(
    folder: Folder,
    other: Annotated[
        Path | None, Argument(metavar="[OTHER]", help="A second dataset to look for copies in.")
    ] = None,
    similarity: Annotated[float, Option(help="From where two rows are near copies.")] = 0.8,
    near: Annotated[bool, Option(help="Look for near copies, which takes longer.")] = True,
    show: Annotated[int, Option(min=0, help="Examples per problem and split.")] = 1,
    mark: Annotated[bool, Option(help="Set meta.in_train in the valid and test files.")] = True,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write a cleaned copy here.")] = None,
    drop_near: Annotated[bool, Option("--drop-near", help="Clean out near copies too.")] = False,
    keep_test: Annotated[
        bool, Option("--keep-test", help="Clean leaked rows out of train, not out of test.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Find leakage between splits, duplicates and faulty rows."""
    import datasets_se

    if (drop_near or keep_test) and not out:
        raise typer.BadParameter("say where the cleaned copy goes.", param_hint="--out")
    dataset, against = datasets_se.load(folder), datasets_se.load(other) if other else None
    if mark and not os.access(folder, os.W_OK):
        warn(f"{folder} is read-only, so meta.in_train is not set.")
        mark = False
    with progress() as step:
        cleaned = out and datasets_se.clean(
            dataset,
            out,
            against=against,
            similarity=similarity if drop_near else None,
            keep_test=keep_test,
            progress=step,
        )
        threshold = similarity if near else None
        result = datasets_se.audit(
            dataset, against=against, similarity=threshold, show=show, mark=mark, progress=step
        )
    if as_json:
        more = {"name": dataset.name, "hashes": dataset.hashes, "similarity": threshold}
        print_json(asdict(result) | more | {"cleaned": described(cleaned) if cleaned else None})
        return
    _print_audit(dataset, result, marked=mark, near=near)
    if cleaned:
        print_written(cleaned)


def _print_audit(dataset: "Dataset", result: "Audit", *, marked: bool, near: bool) -> None:
    parts = result.splits.values()
    rows = [
        [label, *counts]
        for key, label in {"n": "Rows", **_PROBLEMS}.items()
        if any(counts := [getattr(part, key) for part in parts]) or not key.endswith("_edit")
        if near or not key.startswith("near_")
    ]
    notes = [
        f"{part.in_train:,} of {part.n:,} {split} rows ({part.in_train / part.n:.1%}) repeat a "
        "training row" + (", and are marked with meta.in_train." if marked else ".")
        for split, part in result.splits.items()
        if part.in_train
    ]
    if "train" not in result.splits:
        notes.append("There is no training split to compare with.")
    print_table(Table("audit", f"Audit of {heading(dataset)}", ["", *result.splits], rows, notes))
    columns = ["Rows of", "Found in", "Copies", *["Near copies"] * near]
    if overlaps := [astuple(o)[: len(columns)] for o in result.overlaps if o.within != "train"]:
        print_table(Table("overlaps", "Other overlaps", columns, overlaps))
    for finding in result.findings:
        how, _, where = finding.kind.partition("_")
        elsewhere = f"{'Near copies' if how == 'near' else 'Copies'} of a row of {where}"
        say(f"{_PROBLEMS.get(finding.kind, elsewhere)} ({finding.split})")
        _print_example(finding.example)
        if finding.match:
            _print_example(finding.match)
        say()


def _print_example(example: "Example") -> None:
    say(f"  {example['id']}")
    for side, value in (("input: ", example["input"]), ("target:", example["target"])):
        text = shown(value).encode(errors="backslashreplace").decode()  # JSON allows half an emoji
        say(f"    {side} {text[:_SHOWN_CHARACTERS]}{'…' * (len(text) > _SHOWN_CHARACTERS)}")
