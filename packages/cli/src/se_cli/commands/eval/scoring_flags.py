"""From the flags of `se eval score` and `se eval compare` to the pipeline's arguments."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from se_cli.commands.terminal import progress, warn
from se_cli.errors import StudyError
from se_cli.pipeline import Evaluation, Layout, evaluate

_FLAGS = {"id_column": "--id-column", "input_column": "--input-column"}


def evaluated(systems: dict[str, list[Path]], flags: dict[str, Any]) -> Evaluation:
    """`flags` are those that both commands have, by their parameters' names."""
    references = Layout(
        flags["references_format"],
        flags["reference_column"],
        flags["id_column"],
        flags["input_column"],
        names=_FLAGS | {"format": "--references-format", "column": "--reference-column"},
    )
    predictions = Layout(
        flags["format"],
        flags["prediction_column"],
        flags["id_column"],
        candidates=flags["candidates"],
        verdict_column=flags["verdict_column"],
        names=_FLAGS
        | {"format": "--format", "column": "--prediction-column", "candidates": "--candidates"},
    )
    same = ("language", "inputs", "train", "train_inputs", "whole_functions", "paraphrases")
    with progress() as report:
        return evaluate(
            flags["task"],
            systems,
            flags["references"],
            metrics=flags["metrics"] or (),
            with_baselines=flags["baselines"],
            by=flags["by"] or (),
            references_layout=references,
            predictions_layout=predictions,
            progress=report,
            notify=warn,
            **{name: flags[name] for name in same},
        )


def name_systems(arguments: Sequence[str]) -> dict[str, list[Path]]:
    """Each system's files. A file without a name goes by its stem, or its path if stems repeat."""
    given = []
    for argument in arguments:
        name, equals, file = argument.partition("=")
        named = name and equals and not Path(argument).exists()
        given.append((name, Path(file)) if named else ("", Path(argument)))
    uses = Counter(name or path.stem for name, path in given)
    systems: dict[str, list[Path]] = {}
    for place, (name, path) in enumerate(given, 1):
        if not name:
            name = path.stem if uses[path.stem] == 1 else str(path)
            name = f"{name} ({place})" if name in systems else name
        if path in systems.setdefault(name, []):
            raise StudyError(f"{path} is given twice for {name}. Give each seed's file once.")
        systems[name].append(path)
    if len(systems) < 2:
        raise StudyError("A comparison needs at least two systems. For one, use `se eval score`.")
    return systems
