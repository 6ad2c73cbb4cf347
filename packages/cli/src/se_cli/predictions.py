"""A predictions file that is written as decoding goes, and resumes by id."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from se_cli.errors import StudyError
from se_cli.files import read_manifest, write_json, write_jsonl

FORMAT = 1

Row = TypeVar("Row", bound=Mapping[str, Any])


def manifest_path(predictions: Path) -> Path:
    return predictions.with_suffix(".manifest.json")


def write_predictions(
    path: Path,
    examples: Sequence[Row],
    predict: Callable[[Sequence[Row]], Iterable[Mapping[str, Any]]],
    settings: Mapping[str, Any],
) -> None:
    """Store a prediction for each example in `path`, in the examples' order.

    `predict` gets only the examples that an earlier call did not finish. `settings` is all that
    decides the result; it goes into the manifest, and a file begun with other settings is refused.
    """
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    lock = path.with_name(f".{path.name}.lock")
    with FileLock(lock):
        _claim(path, settings, begun=path.exists() or partial.exists())
        if not path.exists():
            done = _recover(partial)
            missing = [example for example in examples if example["id"] not in done]
            with partial.open("a", encoding="utf-8") as file:
                for prediction in predict(missing) if missing else ():
                    file.write(json.dumps(prediction) + "\n")
                    file.flush()
                    done[prediction["id"]] = prediction
            write_jsonl(path, (done[example["id"]] for example in examples))
        partial.unlink(missing_ok=True)
    lock.unlink(missing_ok=True)


def _claim(path: Path, settings: Mapping[str, Any], *, begun: bool) -> None:
    manifest = manifest_path(path)
    if not begun:
        write_json(manifest, {"format": FORMAT, "settings": settings})
        return
    if not manifest.exists():
        raise StudyError(f"{path} exists and se did not write it. Choose another name.")
    before = read_manifest(manifest, FORMAT)["settings"]
    now = json.loads(json.dumps(settings))
    changed = sorted(key for key in before.keys() | now.keys() if before.get(key) != now.get(key))
    if changed:
        raise StudyError(
            f"{path} was begun with other settings ({', '.join(changed)}). "
            f"Repeat those in {manifest.name}, or choose another name."
        )


def _recover(partial: Path) -> dict[str, Mapping[str, Any]]:
    """The finished rows by id. A line that a crash cut short is removed from the file."""
    with partial.open("a+b") as file:
        file.seek(0)
        content = file.read()
        whole = content[: content.rfind(b"\n") + 1]
        file.truncate(len(whole))
    return {row["id"]: row for row in map(json.loads, whole.splitlines())}
