"""`se model prompt`."""

from pathlib import Path
from typing import Annotated

import typer

from se_cli.commands.model import options
from se_cli.commands.model.options import option
from se_cli.commands.terminal import JsonFlag, print_json, warn
from se_cli.errors import StudyError
from se_cli.report.table import printable


def prompt(
    source: options.Source = None,
    data: Annotated[Path | None, option("A dataset folder.")] = None,
    split: options.Split = "test",
    example: Annotated[str | None, option("The example's id. Default: the first.", "--id")] = None,
    task: Annotated[str | None, option("Default: the dataset's.")] = None,
    template: options.Template = None,
    shots: options.Shots = 0,
    similar_shots: options.SimilarShots = False,
    seed: Annotated[int, option("Seeds the choice of demonstrations.")] = 0,
    rerank: options.Rerank = 10,
    retriever: options.Retriever = None,
    language: options.Language = None,
    line: options.Lines = None,
    cwe: options.Cwe = None,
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
