"""How the cost of a study grows with its systems: 30 against 3, on 1,000 real summaries.

    python benchmarks/many_systems.py [--json]

Each system is a seeded mixture of two real models' summaries. Every pair is tested on three
metrics, and each study is one command with an empty store.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import SHARED, processor_name, race, report

SE = Path(sys.executable).with_name("se")


def summaries(name: str) -> list[str]:
    text = (SHARED / f"metrics/data/summarization-java.{name}.tsv").read_text(encoding="utf-8")
    return text.split("\n")[:1000]


def write_study(folder: Path, systems: int) -> Path:
    pairs = list(zip(summaries("codet5"), summaries("codebert"), strict=True))
    (folder / "references.tsv").write_text("\n".join(summaries("reference")) + "\n", "utf-8")
    entries = []
    for number in range(systems):
        chance = random.Random(number)
        lines = (pair[chance.random() < number / systems] for pair in pairs)
        (folder / f"{systems}-{number}.tsv").write_text("\n".join(lines) + "\n", "utf-8")
        entries.append(f'{{ name = "system {number}", file = "{systems}-{number}.tsv" }}')
    study = folder / f"{systems}.toml"
    study.write_text(
        'task = "summarization"\ndata = "java"\ndatasets.java = { references = "references.tsv" }\n'
        f"predictions = [{', '.join(entries)}]\n"
    )
    return study


def run(study: Path) -> int:
    """The number of paired tests that were made."""
    with tempfile.TemporaryDirectory() as store:
        command = [SE, "eval", "run", study, "--json"]
        environment = os.environ | {"SE_HOME": store}
        done = subprocess.run(command, env=environment, capture_output=True, check=True)
    return done.stdout.count(b'"p_adjusted"')


def check(few: int, many: int) -> None:
    if (few, many) != (3 * 3, 3 * 435):
        sys.exit(f"The studies made {few} and {many} tests, where every pair was due.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (write_study(Path(scratch), count) for count in (3, 30))
        case = race(
            "three-systems",
            "the same study with 30 systems",
            ours=lambda: run(few),
            baseline=lambda: run(many),
            check=check,
        )
    report([case], as_json="--json" in sys.argv, processor=processor_name())
