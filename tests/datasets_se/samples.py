"""Small files and datasets of our own, made where a test needs them."""

import csv
import gzip
import json
import tarfile
import zipfile

import datasets_se

REPAIR = "vulnerability-repair"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = content if isinstance(content, bytes) else content.encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def write_jsonl(path, records):
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def write_csv(path, rows):
    with write(path, "").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def pack(archive, folder):
    """An archive of all that is in a folder."""
    archive.parent.mkdir(parents=True, exist_ok=True)
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive, "w") as zipped:
            for path in files:
                zipped.write(path, path.relative_to(folder))
    else:
        with tarfile.open(archive, f"w:{archive.suffix[1:]}") as tar:
            for path in files:
                tar.add(path, path.relative_to(folder))
    return archive


def dataset(folder, task="bug-fixing", language="c", **splits):
    """Each split is a list of (input, target) or (input, target, meta)."""
    for split, examples in splits.items():
        write_jsonl(
            folder / f"{split}.jsonl",
            (
                {"id": f"{split}-{i}", "input": input, "target": target, "meta": dict(*meta)}
                for i, (input, target, *meta) in enumerate(examples)
            ),
        )
    write(folder / "dataset.json", json.dumps({"task": task, "language": language}))
    return datasets_se.load(folder)


def rows(dataset):
    return [row for split in dataset.splits for row in dataset.read(split)]


def pairs(dataset, split=None):
    chosen = dataset.read(split) if split else rows(dataset)
    return [(row["input"], row["target"]) for row in chosen]


def ids(dataset, split):
    return [row["id"] for row in dataset.read(split)]


def splits_of(dataset, field):
    """For each value of a meta field, the splits that hold it."""
    found = {}
    for split in dataset.splits:
        for row in dataset.read(split):
            found.setdefault(row["meta"].get(field), set()).add(split)
    return found
