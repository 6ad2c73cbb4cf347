"""The options that several `se model` commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text)


Data = Annotated[Path, typer.Option(help="A dataset folder.")]
Split = Annotated[str, typer.Option(help="The split of --data to use.")]
Beam = Annotated[int, typer.Option(help="The beam's width, and how many candidates are kept.")]
LengthPenalty = Annotated[
    float, typer.Option(help="Scores are divided by length to this power; 0 ranks by probability.")
]
AtOnce = Annotated[int | None, typer.Option(help="Examples at once. Default: chosen for you.")]
Trust = Annotated[
    bool, typer.Option("--trust-remote-code", help="Run Python code that comes with the model.")
]
Device = Annotated[
    str, typer.Option(help="auto, cpu or cuda. With cuda, a GPU that cannot be used is an error.")
]
Precision = Annotated[
    str | None, typer.Option(help="float32 or bfloat16. Default: as the model was trained.")
]
Source = Annotated[
    str | None, typer.Argument(help="A file with one function or query, or - for standard input.")
]
Lines = Annotated[list[int] | None, option("For SOURCE: a vulnerable line. Repeatable.")]
Cwe = Annotated[str | None, option("For SOURCE: the weakness, such as CWE-119.")]
Language = Annotated[str | None, option("Default: the data's.")]
Shots = Annotated[int, option("Chat: demonstrations from the train split.")]
SimilarShots = Annotated[bool, option("Chat: take those most like the example.", "--similar-shots")]
Template = Annotated[Path | None, option("Chat: a file with your own prompt.")]
Rerank = Annotated[int, option("Chat: search results to reorder.")]
Retriever = Annotated[
    str | None, option("Chat: a local embedding model that finds them. Default: BM25.")
]
