"""`se data`: the commands that make a dataset."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, BadParameter, Option

from se_cli.commands import data_inspect, data_sources
from se_cli.commands.data_inspect import Folder
from se_cli.commands.data_sources import MirrorsFile, flagged_mirrors, mirrors_in
from se_cli.commands.terminal import JsonFlag, print_json, progress

if TYPE_CHECKING:
    from datasets_se import Dataset

app = typer.Typer(help="Build, transform and audit datasets.", no_args_is_help=True)
app.add_typer(data_inspect.app)
app.add_typer(data_sources.app)

Out = Annotated[Path, Option(metavar="DIR", help="The new dataset's folder.")]
Seed = Annotated[int, Option(help="For everything drawn at random.")]
By = Annotated[
    str | None,
    Option(help="Keep each project, commit or file in one split, or split by row."),
]
_TASKS = "summarization, bug-fixing, bug-detection, code-search or vulnerability-repair."


def _report(dataset: "Dataset", as_json: bool) -> None:
    if as_json:
        print_json(data_inspect.described(dataset))
    else:
        data_inspect.print_written(dataset)


def _numbers(text: str, flag: str, example: str) -> list[float]:
    """Numbers with commas between them. `8%` is 0.08."""
    try:
        parts = [part.strip() for part in text.split(",")]
        numbers = [float(f"{p[:-1].strip()}e-2" if p.endswith("%") else p) for p in parts]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise BadParameter(f"expected numbers such as {example}, not {text!r}.", param_hint=flag)
    return numbers


@app.command()
def build(
    name: Annotated[str, Argument(help="A name from `se data list`, or one for your own data.")],
    out: Out,
    source: Annotated[
        Path | None, Option("--from", help="A local file, folder or archive. No download is made.")
    ] = None,
    mirror: Annotated[
        list[str] | None,
        Option(metavar="[FILE=]ADDRESS", help="Another address, or a local path, for a file."),
    ] = None,
    checksum: Annotated[
        list[str] | None, Option(help="The SHA-256 that --from, or each --mirror, must have.")
    ] = None,
    mirrors_file: MirrorsFile = None,
    variant: Annotated[
        str | None, Option(help="One of several forms in --from, such as no_ctx or tsv.")
    ] = None,
    task: Annotated[
        str | None, Option(help=f"For your own data, any name with --kind, or {_TASKS}")
    ] = None,
    kind: Annotated[
        str | None, Option(help="For a task of your own: generation, classification or ranking.")
    ] = None,
    language: Annotated[
        str | None, Option(help="For your own data: c, java, python or other.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=HEADING",
            help="Where your table has input, target, id, split, project, commit, file or cwe.",
        ),
    ] = None,
    unit: Annotated[str | None, Option(help="Cut patches by hunk or by method.")] = None,
    checkouts: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="One source tree per bug, to cut by method."),
    ] = None,
    by: By = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Build a published dataset, or one from your own table or patches."""
    import datasets_se

    columns = {}
    for pair in column or []:
        field, equals, heading = pair.partition("=")
        if not equals:
            raise BadParameter("write FIELD=HEADING, such as input=code.", param_hint="--column")
        columns[field.strip().lower()] = heading
    if mirror and source:
        raise BadParameter("give this or --from, not both.", param_hint="--mirror")
    mirrors = {} if source else mirrors_in(mirrors_file)
    if mirror:
        mirrors[name] = flagged_mirrors(mirror, checksum or [])
    with progress() as step:
        dataset = datasets_se.build(
            name,
            out,
            source=source,
            checksum=checksum[-1] if checksum and not mirror else None,
            mirrors=mirrors,
            variant=variant,
            task=task,
            kind=kind,
            language=language,
            columns=columns,
            unit=unit,
            checkouts=checkouts,
            by=by,
            seed=seed,
            progress=step,
        )
    _report(dataset, as_json)


@app.command()
def mine(
    path: Annotated[Path, Argument(help="A source tree, or a git clone.")],
    task: Annotated[str, Option(help=_TASKS)],
    language: Annotated[str, Option(help="c, java or python.")],
    out: Out,
    name: Annotated[str | None, Option(help="By default, the folder's name.")] = None,
    mutate: Annotated[
        bool, Option("--mutate", help="Seed synthetic bugs in place of reading the history.")
    ] = False,
    max_tokens: Annotated[int | None, Option(min=1, help="Drop longer functions.")] = None,
    exclude: Annotated[list[str] | None, Option(help="Skip folders of this name.")] = None,
    message: Annotated[
        str | None, Option(metavar="REGEX", help="What the subject of a fixing commit matches.")
    ] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Make a dataset from your own code or its git history."""
    import datasets_se

    with progress() as step:
        dataset = datasets_se.mine(
            path,
            out,
            task=task,
            language=language,
            name=name,
            mutate=mutate,
            max_tokens=max_tokens,
            exclude=exclude or (),
            message=message,
            seed=seed,
            progress=step,
        )
    _report(dataset, as_json)


@app.command()
def transform(
    folder: Folder,
    out: Out,
    context: Annotated[bool, Option(help="Keep the code around the marked lines.")] = True,
    abstraction: Annotated[bool, Option(help="Replace names by VAR_1 and the like.")] = False,
    location_tags: Annotated[bool, Option(help="Keep the marks on the flawed lines.")] = True,
    cwe_tag: Annotated[bool, Option(help="Keep the CWE id in the input.")] = True,
    representation: Annotated[str, Option(help="tag, diff or prompt.")] = "tag",
    window: Annotated[int | None, Option(help="Tokens to keep around the marked lines.")] = None,
    fraction: Annotated[float, Option(help="The share of train to keep; nested.")] = 1.0,
    fold: Annotated[int | None, Option(help="The fold to test on, from 0.")] = None,
    folds: Annotated[int | None, Option(help="How many folds there are. Default: 5.")] = None,
    words: Annotated[bool, Option(help="Turn code into lower-case words, as in Funcom.")] = False,
    denoising: Annotated[bool, Option(help="Make train and valid a denoising task.")] = False,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Write a variant of a dataset. Each flag changes one thing, and ids are kept."""
    import datasets_se

    if folds is not None and fold is None:
        raise BadParameter("say which of the folds to write.", param_hint="--fold")
    form: Any = representation  # Transform checks it
    change = datasets_se.Transform(
        context=context,
        abstraction=abstraction,
        location_tags=location_tags,
        cwe_tag=cwe_tag,
        representation=form,
        window=window,
        fraction=fraction,
        fold=fold,
        folds=datasets_se.Transform.folds if folds is None else folds,
        words=words,
        denoising=denoising,
        seed=seed,
    )
    with progress() as step:
        dataset = datasets_se.transform(datasets_se.load(folder), out, change, progress=step)
    _report(dataset, as_json)


@app.command()
def mix(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Datasets of one task.")],
    out: Out,
    share: Annotated[
        list[str] | None,
        Option(help="One per dataset: 0.5, or 8%,5%,12% for train, valid and test. Default: all."),
    ] = None,
    name: Annotated[str | None, Option(help="By default, the parts' names joined.")] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Draw a share of each dataset and shuffle the draws together."""
    import datasets_se

    shares = [_numbers(text, "--share", "0.5") for text in share or ["1"] * len(folders)]
    if len(shares) != len(folders) or any(len(numbers) not in (1, 3) for numbers in shares):
        raise BadParameter("give one for each dataset, of 1 or 3 numbers.", param_hint="--share")
    datasets = [datasets_se.load(folder) for folder in folders]
    parts = [
        (dataset, dict(zip(("train", "valid", "test"), numbers * 3, strict=False)))
        for dataset, numbers in zip(datasets, shares, strict=True)
    ]
    name = name or "+".join(dataset.name for dataset in datasets)
    with progress() as step:
        dataset = datasets_se.mix(parts, out, name=name, seed=seed, progress=step)
    _report(dataset, as_json)


@app.command()
def split(
    folder: Folder,
    out: Out,
    by: By = None,
    shares: Annotated[str, Option(help="For train, valid and test.")] = "80,10,10",
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Pool a dataset's examples and split them anew."""
    import datasets_se

    numbers = _numbers(shares, "--shares", "80,10,10")
    with progress() as step:
        dataset = datasets_se.split(
            datasets_se.load(folder), out, by=by, shares=numbers, seed=seed, progress=step
        )
    _report(dataset, as_json)
