"""The time from a key to the next paper, in a browser, with 20,000 records. Needs chromium.

Usage: python benchmarks/screening_scale.py
"""

import sys

sys.path.append(sys.path.pop(0))

import csv
import json
import lzma
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import SHARED
from playwright.sync_api import sync_playwright

from survey.reading.exports.entries import without_markup
from survey.review.logbook import Logbook

RECORDS, KEYS = 20_000, 60
SE = [sys.executable, "-P", "-c", "from se_cli.commands import main; main()"]
TIME_A_KEY = """() => new Promise((resolve) => {
  const start = performance.now();
  const painted = () => requestAnimationFrame(() => resolve(performance.now() - start));
  new MutationObserver(painted).observe(document.getElementById("view"), { childList: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "i", bubbles: true }));
})"""


def write_records(path):
    """Real titles, each with the halves of two real abstracts."""
    with lzma.open(SHARED / "survey/screening/radjenovic.csv.xz", "rt", encoding="utf-8") as file:
        real = list(csv.DictReader(file))
    draw, rows = random.Random(0), []
    for i in range(RECORDS):
        one, other = draw.sample(real, 2)
        abstract = one["abstract"][:600] + other["abstract"][600:]
        rows.append(
            (f"r{i}", without_markup(f"Record {i}: {one['title']}"), abstract, one["included"])
        )
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "title", "abstract", "included"), *rows])
    return rows


def measure(folder, rows, decided, browser):
    own = folder / f"after-{decided}.csv"
    noted = {"review: by": "Ann", "review: queue": "ranked"}
    statuses = {"1": "included", "0": "excluded"}
    Logbook(own).add(
        *(
            {"paper": name, "status": statuses[verdict], "review: title": title, **noted}
            for name, title, _, verdict in rows[:decided]
        )
    )
    command = [*SE, "survey", "review", "records.csv", "--reviewer", "Ann", "--out", own]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = browser.new_page()
            page.goto(server.stdout.readline().split()[-1])
            page.wait_for_selector("#view h2")
            ready = time.perf_counter() - start
            times = []
            for _ in range(KEYS):
                times.append(page.evaluate(TIME_A_KEY))
                time.sleep(0.1)
        finally:
            server.terminate()
    assert own.read_text("utf-8").count("\n") == 3 + decided + KEYS, "a decision was not saved"
    return {
        "decided_before": decided,
        "seconds_to_start": round(ready, 1),
        "median_ms": round(statistics.median(times)),
        "over_200_ms": sum(each > 200 for each in times),
        "slowest_ms": round(max(times)),
    }


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        rows = write_records(Path(scratch, "records.csv"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for decided in (0, 15_000):
            print(json.dumps(measure(Path(scratch), rows, decided, browser)), flush=True)


if __name__ == "__main__":
    main()
