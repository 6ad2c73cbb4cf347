"""Asking a system, into a file that an interrupted run goes on with."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from se_cli.errors import StudyFailed
from se_cli.pipeline.systems.system import Request, Row, System
from se_cli.predictions import write_predictions


def predict(system: System, request: Request, path: Path, settings: Mapping[str, Any]) -> list[Row]:
    """The raw predictions, in the examples' order. `settings` go into the file's manifest."""
    new: dict[str, Row] = {}

    def answer(missing: Sequence[Row]) -> Iterator[Row]:
        waiting = {example["id"] for example in missing}
        for prediction in system.predict(replace(request, examples=missing)):
            if not isinstance(prediction, Mapping) or prediction.get("id") not in waiting:
                raise StudyFailed(
                    f"{system.name} gave {prediction!r:.80}, where a prediction with the id of an "
                    "unanswered example was due."
                )
            waiting.remove(prediction["id"])
            new[prediction["id"]] = prediction
            yield prediction
        if waiting:
            raise StudyFailed(f"{system.name} gave no prediction for the id {min(waiting)!r}.")

    write_predictions(path, request.examples, answer, settings)
    if len(new) < len(request.examples):  # an earlier run made the others
        return read_rows(path)
    return [new[example["id"]] for example in request.examples]


def read_rows(path: Path) -> list[Row]:
    """A JSON Lines file of our own."""
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    except ValueError as error:
        raise StudyFailed(f"{path} is not JSON Lines: {error}.") from error


def warnings_of(system: System, predictions: Sequence[Row]) -> list[str]:
    found = system.warnings(predictions)
    if cut := sum(bool(row.get("truncated")) for row in predictions):
        found.append(f"{cut} of {len(predictions)} inputs were cut to the model's source length.")
    return found
