"""Fitting metrics, and the K in their names, to what the predictions hold."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import evalkit
from evalkit.verdicts import UNJUDGED, VERDICTS
from se_cli.tasks import Task

Row = Mapping[str, Any]

AT_BEAM = "@beam"


def metric_at(metric: str, candidates: int) -> str:
    """A metric such as accuracy@beam takes its K from the system's number of candidates."""
    return metric.replace(AT_BEAM, f"@{candidates}")


def reads_verdicts(metric: str) -> bool:
    """Whether a metric, of any K, needs the candidates' tests to have been run."""
    try:
        return evalkit.find_metric(metric_at(metric, 1)).reads_verdicts
    except evalkit.EvalError:  # a bundle is reported even without the plugin that scored it
        return False


def shared_name(names: Iterable[str], otherwise: str) -> str:
    """What several systems' accuracy@beam is called: accuracy@5 only if all gave 5 candidates."""
    distinct = set(names)
    return distinct.pop() if len(distinct) == 1 else otherwise


def stored_candidates(runs: Iterable[Sequence[Row]]) -> int | None:
    """The largest K that all these predictions can answer, or None if any K will do."""
    rows = (row for run in runs for row in run if row.get("outputs") and not row.get("complete"))
    return min((len(row["outputs"]) for row in rows), default=None)


def fitted_metrics(
    task: Task, runs: Sequence[Sequence[Row]], notify: Callable[[str], None]
) -> tuple[str, ...]:
    """The task's metrics, after those of tests if these were run, with each K fitted."""
    metrics = task.default_metrics
    judged = [task.kind == "generation" and _is_judged(run) for run in runs]
    if all(judged):
        metrics = (f"plausible{AT_BEAM}", "plausible@1", *metrics)
    elif any(judged):
        notify("Only some of the files hold verdicts of tests, so none are scored.")
    widest = max(len(row.get("outputs", ())) for run in runs for row in run)
    stored = stored_candidates(runs) or widest
    if task.tries and not task.metrics:
        metrics += (f"accuracy{AT_BEAM}",)
    if stored < widest and any(metric.endswith(AT_BEAM) for metric in metrics):
        notify(
            f"Examples have from {stored} to {widest} candidates, so no score counts more than "
            f'{stored}. If a system has no more to offer, add "complete": true to its predictions.'
        )
    if task.kind == "ranking":
        missed = [
            row
            for run in runs
            for row in run
            if "rank" not in row and all(str(o["value"]) != row["id"] for o in row["outputs"])
        ]
        if depth := stored_candidates([missed]):
            metrics = tuple(m for m in metrics if int(m.partition("@")[2] or 0) <= depth)
    return tuple(dict.fromkeys(metric_at(metric, max(stored, 1)) for metric in metrics))


def _is_judged(run: Sequence[Row]) -> bool:
    """Whether each candidate has a verdict, and some bug could be judged."""
    verdicts = [
        [each.get("verdict") for each in row.get("outputs", ()) if each["value"] is not None]
        for row in run
    ]
    is_whole = all(verdict in VERDICTS for own in verdicts for verdict in own)
    return is_whole and any(own and UNJUDGED not in own for own in verdicts)
