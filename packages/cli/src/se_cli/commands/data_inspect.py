"""`se data`: the commands that describe datasets."""

import os
from collections import Counter
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from se_cli.commands.terminal import JsonFlag, print_json, print_table, progress, say, warn
from se_cli.report.table import Table, Value, shown

if TYPE_CHECKING:
    from datasets_se import Audit, Dataset, Example

app = typer.Typer()

Folder = Annotated[Path, Argument(metavar="DIR", help="A dataset's folder.")]

_LISTED = (
    "name",
    "title",
    "task",
    "language",
    "splits",
    "download_bytes",
    "layout",
    "licence",
    "citation",
)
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


def heading(dataset: "Dataset") -> str:
    synthetic = ", synthetic bugs" if dataset.synthetic else ""
    steps = dataset.origin.get("steps", [])
    variant = ", transformed" * any(step.get("step") == "transform" for step in steps)
    return f"{dataset.name} ({dataset.task}, {dataset.language}{synthetic}{variant})"


def described(dataset: "Dataset") -> dict[str, Any]:
    return {**vars(dataset), "folder": str(dataset.folder)}


def print_written(dataset: "Dataset") -> None:
    rows = [*dataset.splits.items(), *((f"dropped: {r}", n) for r, n in dataset.dropped.items())]
    print_table(Table("splits", heading(dataset), ["Split", "Rows"], rows, dataset.notes))
    say(f"Written to {dataset.folder}")


@app.command("list")
def list_(as_json: JsonFlag = False) -> None:
    """Show the published datasets that `se data build` knows."""
    import datasets_se

    sources = datasets_se.catalogue().values()
    if as_json:
        print_json({"datasets": [{f: getattr(source, f) for f in _LISTED} for source in sources]})
        return
    splits = ("train", "valid", "test")
    rows = [[s.name, s.task, s.language, *map(s.splits.get, splits), s.title] for s in sources]
    columns = ["Name", "Task", "Language", "Train", "Valid", "Test", "What it is"]
    note = "Counts are the published ones. Data with no published split is split by commit."
    print_table(Table("datasets", "Published datasets", columns, rows, [note]))


@app.command()
def stats(
    folder: Folder,
    top: Annotated[int, Option(min=1, help="How many CWEs to print.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Show a dataset's split sizes, lengths, labels and most frequent CWEs."""
    import datasets_se

    dataset = datasets_se.load(folder)
    with progress() as step:
        splits = datasets_se.stats(dataset, progress=step)
    if as_json:
        print_json(described(dataset) | {"splits": {s: asdict(v) for s, v in splits.items()}})
        return
    parts = list(splits.values())
    rows: list[list[Value]] = [["Rows", *(part.n for part in parts)]]
    labels = sorted({label for part in parts for label in part.labels})
    for side in ["input"] if labels else ["input", "target"]:
        for figure, name in (("median", "median"), ("p95", "95th percentile"), ("longest", "most")):
            lengths = [getattr(getattr(part, side), figure) for part in parts]
            rows.append([f"{side.capitalize()} tokens, {name}", *lengths])
    rows += [[f"Label {label}", *(part.labels.get(label, 0) for part in parts)] for label in labels]
    print_table(Table("stats", heading(dataset), ["", *splits], rows, dataset.notes))
    totals = sum((Counter(part.cwes) for part in parts), Counter[str]())
    if totals:
        known = [cwe for cwe, _ in totals.most_common() if cwe != "unknown"]
        groups = {cwe: [cwe] for cwe in known[:top]} | {
            "other": known[top:],
            "unknown": ["unknown"],
        }
        counts = [*(Counter(part.cwes) for part in parts), totals]
        rows = [
            [name, *(sum(count[cwe] for cwe in cwes) for count in counts)]
            for name, cwes in groups.items()
            if any(totals[cwe] for cwe in cwes)
        ]
        kind = "Kind of seeded bug" if dataset.synthetic else "CWE"
        print_table(Table("cwes", "Most frequent", [kind, *splits, "all"], rows))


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
