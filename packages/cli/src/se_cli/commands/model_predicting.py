"""The work of `se model predict` on a dataset, for a trained model or a chat model."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import datasets_se
import models_se
from datasets_se import Form
from se_cli.commands.terminal import Progress, print_json, progress, say, warn
from se_cli.errors import StudyError
from se_cli.predictions import manifest_path, write_predictions

Rows = Sequence[Mapping[str, Any]]

_REPAIR = "vulnerability-repair"
_PACE_ONLY = ("batch_size", "concurrency", "retries", "timeout", "key_variable")


@dataclass(frozen=True)
class System:
    task: str
    language: str | None
    form: Form  # how it wants its code
    writes_edits: bool
    settings: Mapping[str, Any]  # all that decides its predictions
    predict: Callable[[Rows, Rows, Progress | None], Iterable[Mapping[str, Any]]]  # with a pool


@dataclass(frozen=True)
class Opening:
    folder: Path
    trust_remote_code: bool
    device: Any
    precision: Any

    def load(self) -> models_se.TrainedModel:
        device = models_se.choose_device(self.device)
        if device.warning:
            warn(f"Warning: {device.warning}")
        model = models_se.load(
            self.folder,
            trust_remote_code=self.trust_remote_code,
            device=device.kind,
            precision=self.precision,
        )
        warn(f"Running on {device.kind}: {device.name}.")
        return model


def dataset_at(folder: Path | None) -> datasets_se.Dataset | None:
    return None if folder is None else datasets_se.load(folder)


def json_object(text: str) -> dict[str, Any]:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError) as error:
        raise StudyError('--extra must be a JSON object, such as {"top_p": 0.9}.') from error


def trained(
    opening: Opening,
    decoding: models_se.DecodeSettings,
    task: str | None,
    language: str | None,
) -> System:
    folder = opening.folder
    record = models_se.read_record(folder)
    if task not in (None, record["task"]):
        raise StudyError(f"{folder} was trained for {record['task']}, not for {task}.")

    def predict(examples: Rows, pool: Rows, report: Progress | None) -> Iterable[Mapping[str, Any]]:
        return models_se.predict(opening.load(), examples, decoding, pool=pool, progress=report)

    settings = {
        "model": record["model"]["name"],
        **{key: record[key] for key in ("revision", "weights_hash")},
        "seed": record["settings"]["seed"],
        **{key: record["vocabulary"][key] for key in ("source_length", "target_length")},
        **_deciding(decoding),
    }
    precision = opening.precision or record["model"].get("precision", "float32")
    # Files from before there was a choice name none, and must go on.
    if precision != "float32":
        settings["precision"] = precision
    about = record["about"]
    return System(
        task=record["task"],
        language=language or about.get("language"),
        form=Form(**about.get("form", {})),
        writes_edits=record["task"] == _REPAIR,
        settings=settings,
        predict=predict,
    )


def chatting(
    sampling: models_se.ChatSettings,
    dataset: datasets_se.Dataset | None,
    task: str | None,
    language: str | None,
    cache: Path | None,
) -> System:
    known = task or (dataset.task if dataset else "unknown")
    if known == "unknown":
        raise StudyError("A chat model has to be told its task. Give --task.")
    if dataset and dataset.language != "unknown":
        language = language or dataset.language
    settings = {**_deciding(sampling), "language": language}
    demonstrations: Rows = []
    if sampling.shots:
        if dataset is None:
            raise StudyError("--shots takes its demonstrations from a dataset. Give --data.")
        demonstrations = list(dataset.read("train"))
        settings["demonstrations_hash"] = dataset.hashes["train"]
    if known == _REPAIR:
        demonstrations = [
            {**row, "target": whole[0]}
            for row in demonstrations
            if (whole := datasets_se.apply_edit(row["input"], row["target"], limit=1))
        ]

    def predict(examples: Rows, pool: Rows, report: Progress | None) -> Iterable[Mapping[str, Any]]:
        return models_se.chat(
            known,
            examples,
            sampling,
            demonstrations=demonstrations,
            language=language,
            cache=cache,
            progress=report,
        )

    return System(known, language, Form(), False, settings, predict)


def _deciding(settings: models_se.DecodeSettings | models_se.ChatSettings) -> dict[str, Any]:
    return {key: value for key, value in asdict(settings).items() if key not in _PACE_ONLY}


def predict_split(
    system: System,
    dataset: datasets_se.Dataset,
    split: str,
    limit: int | None,
    out: Path,
    *,
    as_json: bool,
) -> None:
    if out.is_dir():
        raise StudyError(f"{out} is a folder. --out names a file, such as predictions.jsonl.")
    if dataset.task not in (system.task, "unknown"):
        warn(f"Warning: the model is for {system.task}, and the data for {dataset.task}.")
    pool = list(dataset.read(split))
    data = {"data": dataset.name, "split": split, "data_hash": dataset.hashes[split]}
    settings = {"task": system.task, **system.settings, **data, "limit": limit}
    with progress() as report:
        write_predictions(
            out, pool[:limit], lambda rest: system.predict(rest, pool, report), settings
        )
    counts = dict.fromkeys(("n", "truncated", "unanswered"), 0)
    with out.open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            counts["n"] += 1
            counts["truncated"] += row.get("truncated", False)
            counts["unanswered"] += len(row.get("unanswered", ()))
    if counts["truncated"]:
        length = settings["source_length"]
        warn(f"{counts['truncated']} of {counts['n']} inputs were cut to {length} tokens.")
    if counts["unanswered"]:
        warn(f"{counts['unanswered']} samples gave no answer; the file has their reasons.")
    if as_json:
        print_json({"out": str(out), "manifest": str(manifest_path(out)), **counts})
        return
    say(f"Wrote {counts['n']:,} predictions to {out}.")
    if limit is None and (system.writes_edits or system.task != _REPAIR):
        references = dataset.folder / f"{split}.jsonl"
        say(f"Next: se eval score {out} --task {system.task} --references {references}")
