"""What `se model train` prints."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import models_se
from se_cli.commands.terminal import print_json, say, warn


def _is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def announce(device: Any) -> None:
    chosen = models_se.choose_device(device)
    if _is_first_process():
        warn(f"Training on {chosen.kind}: {chosen.name}.")


def show(result: models_se.TrainResult, out: Path, select_by: str, *, as_json: bool) -> None:
    if not _is_first_process():
        return
    if as_json:
        print_json({"out": str(out), **asdict(result)})
        return
    say(
        f"Trained {result.trained_parameters:,} parameters for {result.steps:,} steps "
        f"in {result.seconds:,.0f} s on {result.device}."
    )
    if result.best_score is None:
        say("Nothing was validated, so the last weights are kept.")
    else:
        value = -result.best_score if select_by == "loss" else result.best_score
        say(f"Kept step {result.best_step:,}, with a validation {select_by} of {value:.2f}.")
    say(f"The model is in {out}. Next: se model predict {out} --data DIR --out FILE")
