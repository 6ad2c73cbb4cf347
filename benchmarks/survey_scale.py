"""Time and memory of a whole survey at 300 and 3,000 papers, each a small PDF with its record.

Usage: python benchmarks/survey_scale.py
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas

SIZES = (300, 3000)
SE = [sys.executable, "-P", "-c", "from se_cli.commands import main; main()"]
MODELS = ["CodeBERT", "CodeT5", "GPT-4", "PLBART", "StarCoder"]
TASKS = ["Code Search", "Program Repair", "Code Review", "Fuzzing"]
FILLER = "The tool reads each method of the project and keeps those that have a test."


def write_papers(folder, size):
    """Two pages each. One title in three differs from its record's, as a preprint's may."""
    rng, records = random.Random(0), []
    for i in range(size):
        model, task = rng.choice(MODELS), rng.choice(TASKS)
        words = ("".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(4))
        title = f"{' '.join(words).title()} for {task}"
        abstract = f"We fine-tune {model} for {task}. {FILLER}"
        records.append(
            f"@article{{k{i}, title={{{title}{'s' * (i % 3 == 0)}}}, journal={{TSE}},"
            f" year={2017 + i % 6}, abstract={{{abstract}}}}}\n"
        )
        canvas = Canvas(str(folder / f"{i}.pdf"))
        canvas.drawString(40, 800, title)
        for heading in (f"Abstract\n{abstract}\n1 Introduction", "2 Approach"):
            text = canvas.beginText(40, 770)
            text.setFont("Helvetica", 9)
            text.textLines([*heading.split("\n"), *[f"We use {model}.", *[FILLER] * 9] * 5])
            canvas.drawText(text)
            canvas.showPage()
        canvas.save()
    (folder / "records.bib").write_text("".join(records))


def measure(folder, size):
    start = time.perf_counter()
    command = [*SE, "survey", "count", "--out", "out"]
    environment = {**os.environ, "SE_HOME": str(folder / ".se")}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    assert status == 0
    with (folder / "out" / "papers.csv").open() as file:
        assert sum(",included," in line for line in file) == size, "PDFs and records did not join"
    return {
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "seconds": round(seconds, 1),
        "peak_megabytes": usage.ru_maxrss // 1024,
    }


def main():
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            write_papers(Path(scratch), size)
            runs = {run: measure(Path(scratch), size) for run in ("cold", "cached")}
        print(json.dumps({"papers": size, **runs}))


if __name__ == "__main__":
    main()
