"""Timing and printing for the benchmarks.

Each benchmark has its package's name, so it starts with `sys.path.append(sys.path.pop(0))`:
otherwise it would import itself in place of the package.
"""

import json
import platform
import re
import resource
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

SHARED = Path(__file__).resolve().parents[2] / "shared"


def cpu_time() -> float:
    """Processor seconds of this process and of its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def processor_name() -> str:
    """With its family and model, since a virtual machine often gives only the brand."""
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    found = re.search(r"cpu family\s*: (\d+)\nmodel\s*: (\d+)\nmodel name\s*: (.+)", text)
    if found is None:
        return platform.processor() or platform.machine()
    return f"{found[3]} (family {found[1]}, model {found[2]})"


def race(
    name: str,
    baseline_name: str,
    *,
    ours: Callable[[], Any],
    baseline: Callable[[], Any],
    check: Callable[[Any, Any], None],
    repeats: int = 3,
    clock: Callable[[], float] = cpu_time,
) -> dict[str, Any]:
    """Time both sides in turn. `check` gets our result and the baseline's, and raises if wrong."""
    our_times, baseline_times = [], []
    for _ in range(repeats):
        start = clock()
        our_result = ours()
        middle = clock()
        baseline_result = baseline()
        baseline_times.append(clock() - middle)
        our_times.append(middle - start)
        check(our_result, baseline_result)
    seconds, baseline_seconds = statistics.median(our_times), statistics.median(baseline_times)
    ratios = [theirs / mine for mine, theirs in zip(our_times, baseline_times, strict=True)]
    return {
        "name": name,
        "baseline": baseline_name,
        "ratio": baseline_seconds / seconds,
        "seconds": seconds,
        "baseline_seconds": baseline_seconds,
        "runs": repeats,
        "ratio_range": [min(ratios), max(ratios)],
    }


def report(cases: Sequence[Mapping[str, Any]], *, as_json: bool, **more: Any) -> None:
    if as_json:
        print(json.dumps({"cases": cases, **more}, indent=1))
        return
    for case in cases:
        print(f"{case['name']:<24} {case['ratio']:7.2f} times  against {case['baseline']}")
    for key, value in more.items():
        print(f"{key}: {json.dumps(value, indent=1)}")
