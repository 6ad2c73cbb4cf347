"""A model that se trained."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import models_se
from models_se import DecodeSettings
from se_cli.pipeline.identity import deciding
from se_cli.pipeline.systems.system import Request, Row, System


def fine_tuned(name: str, decoding: DecodeSettings, **loading: Any) -> System:
    """Runs the request's model. `loading` holds the options of `models_se.load`."""
    # The first release stored predictions by their batch size, and by the form that was scored.
    identity = {"decoding": deciding(decoding), "whole_functions": False}
    earlier = [
        {"decoding": settings, "whole_functions": whole}
        for settings in (deciding(decoding), deciding(decoding) | _batch_size(decoding))
        for whole in (False, True)
    ]
    return System(
        name,
        partial(_predict, decoding, loading),
        identity,
        kind="trained",
        reads=(),
        candidates=decoding.beam,
        earlier=[each for each in earlier if each != identity],
        settings={"decoding": asdict(decoding)},
        needs_torch=True,
    )


def load(folder: Path, notify: Callable[[str], None], **loading: Any) -> models_se.TrainedModel:
    """The model, on a device that `notify` hears of."""
    device = models_se.choose_device(loading.get("device", "auto"))
    if device.warning:
        notify(f"Warning: {device.warning}")
    loading["device"] = device.kind
    model = models_se.load(folder, **loading)
    notify(f"Running on {device.kind}: {device.name}.")
    return model


def _batch_size(decoding: DecodeSettings) -> dict[str, Any]:
    return {"batch_size": decoding.batch_size}


def _predict(decoding: DecodeSettings, loading: dict[str, Any], request: Request) -> Iterable[Row]:
    assert request.model is not None
    model = load(request.model, request.notify, **loading)
    return models_se.predict(
        model, request.examples, decoding, pool=request.pool, progress=request.progress
    )
