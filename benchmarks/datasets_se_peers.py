"""The audit's search for copies, written the usual way with datasketch. Prints the same counts."""

import json
import re
import sys
from pathlib import Path

from datasketch import MinHash, MinHashLSH

SIMILARITY, HASHES, BANDS = 0.8, 64, (16, 4)


def read(path: Path) -> tuple[list[tuple], dict[tuple, set[bytes]]]:
    """Each example's key, and the runs of three tokens of each distinct one."""
    keys, runs = [], {}
    for row in map(json.loads, path.read_text().splitlines()):
        sides = [tuple(re.findall(r"\w+|\S", row[side])) for side in ("input", "target")]
        keys.append(key := tuple(sides))
        tokens = sides[0] + sides[1]
        runs[key] = {" ".join(tokens[i : i + 3]).encode() for i in range(len(tokens) - 2)}
    return keys, runs


def has_near(runs: set[bytes], sketch: MinHash, index: MinHashLSH, known: dict) -> bool:
    others = (known[key] for key in index.query(sketch))
    return any(len(runs & other) >= SIMILARITY * len(runs | other) for other in others)


def audit(folder: Path) -> dict[str, dict[str, int]]:
    counts, train = {}, None
    for split in ("train", "test"):
        keys, runs = read(folder / f"{split}.jsonl")
        index = MinHashLSH(num_perm=HASHES, params=BANDS)
        near_duplicates, near_train = 0, set()
        sketches = MinHash.generator(runs.values(), num_perm=HASHES)
        for (key, own), sketch in zip(runs.items(), sketches, strict=True):
            near_duplicates += has_near(own, sketch, index, runs)
            index.insert(key, sketch)
            if train and key not in train[1] and has_near(own, sketch, *train):
                near_train.add(key)
        counts[split] = {
            "duplicates": len(keys) - len(runs),
            "near_duplicates": near_duplicates,
            "in_train": sum(key in train[1] for key in keys) if train else 0,
            "near_train": sum(key in near_train for key in keys),
        }
        train = index, runs
    return counts


if __name__ == "__main__":
    print(json.dumps(audit(Path(sys.argv[1]))))
