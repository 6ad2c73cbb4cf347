"""`se model prompt`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from se_cli.commands.terminal import JsonFlag, print_json, warn
from se_cli.errors import StudyError
from se_cli.report.table import printable


def prompt(
    source: Annotated[
        str | None,
        typer.Argument(help="A file with one function or query, or - for standard input."),
    ] = None,
    data: Annotated[Path | None, Option(help="A dataset folder.")] = None,
    split: Annotated[str, Option(help="The split of --data to use.")] = "test",
    example: Annotated[
        str | None, Option("--id", help="The example's id. Default: the first.")
    ] = None,
    task: Annotated[str | None, Option(help="Default: the dataset's.")] = None,
    template: Annotated[Path | None, Option(help="A file with your own prompt.")] = None,
    shots: Annotated[int, Option(help="Demonstrations from the train split.")] = 0,
    similar_shots: Annotated[
        bool, Option("--similar-shots", help="Take those most like the example.")
    ] = False,
    seed: Annotated[int, Option(help="Seeds the choice of demonstrations.")] = 0,
    rerank: Annotated[int, Option(help="Search results to reorder.")] = 10,
    retriever: Annotated[
        str | None, Option(help="A local embedding model that finds them. Default: BM25.")
    ] = None,
    language: Annotated[str | None, Option(help="Default: the data's.")] = None,
    line: Annotated[list[int] | None, Option(help="For SOURCE: a flawed line. Repeatable.")] = None,
    cwe: Annotated[str | None, Option(help="For SOURCE: the weakness, such as CWE-119.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the exact messages that a chat model would get for one example. Nothing is sent."""
    import datasets_se
    from models_se import ChatSettings
    from se_cli.pipeline import predictors
    from se_cli.pipeline.asking import Question, example_of
    from se_cli.pipeline.systems.prompted import read_template

    if (source is None and data is None) or (source is not None and example is not None):
        raise StudyError("Give a source file, or --data and perhaps an example's --id.")
    settings = ChatSettings(
        None,
        "any model",
        shots=shots,
        similar_shots=similar_shots,
        seed=seed,
        template=read_template(template) if template else None,
        rerank=rerank,
        retriever=predictors.local_retriever(retriever),
    )
    dataset = datasets_se.load(data) if data else None
    language = language or datasets_se.language_of(source or "")
    predictor = predictors.chat_predictor(settings, dataset, task, language, None)
    pool = list(dataset.read(split)) if dataset else []
    if source is not None:
        chosen = example_of(predictor, Question(source, line or (), cwe, 1))
    else:
        chosen = predictors.find_example(pool, example, split)
    messages, notes = predictors.messages_for(predictor, settings, dataset, chosen, pool)
    for note in notes:
        warn(f"Warning: for this example, {note}.")
    if as_json:
        print_json({"task": predictor.task.name, "id": chosen["id"], "messages": messages})
        return
    typer.echo(printable("\n\n".join(f"[{m['role']}]\n{m['content']}" for m in messages)))
