"""Every metric by name: our own, and those that other packages add."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from evalkit.errors import EvalError
from evalkit.metrics import codebleu, exact, labels, meteor, overlap, ranks, verdicts
from evalkit.metrics.base import Counts
from evalkit.metrics.metric import Metric
from evalkit.records import Row, texts
from evalkit.tasks import find_task

ENTRY_POINT = "t4se.metrics"


def _of_texts(count: Callable[..., Counts]) -> Callable[..., Counts]:
    """For a metric that reads only the best candidate and the reference."""

    def of_rows(predictions: Sequence[Row], references: Sequence[Row], **options: Any) -> Counts:
        return count(*texts(predictions, references), **options)

    return of_rows


_BUILT_IN = {
    metric.name: metric
    for metric in (
        Metric("bleu-smoothed", _of_texts(overlap.bleu_smoothed)),
        Metric("bleu-corpus", _of_texts(overlap.bleu_corpus)),
        Metric("rouge-l", _of_texts(overlap.rouge_l)),
        Metric("exact-match", _of_texts(exact.exact_match), options=("language",)),
        Metric("meteor", _of_texts(meteor.meteor), options=("paraphrases",)),
        Metric("codebleu", _of_texts(codebleu.codebleu), options=("language",)),
        Metric("accuracy@K", exact.accuracy_at, options=("language",), version=2),
        Metric("ast-match@K", exact.ast_match_at, options=("language",)),
        Metric("pass@K", verdicts.pass_at, reads_verdicts=True),
        Metric("plausible@K", verdicts.plausible_at, reads_verdicts=True),
        Metric("correct@K", verdicts.correct_at, reads_verdicts=True),
        Metric("compile-rate", verdicts.compile_rate, reads_verdicts=True),
        *(
            Metric(name, partial(labels.classification, name), ("classification",))
            for name in ("accuracy", "precision", "recall", "f1", "mcc")
        ),
        Metric("mrr", ranks.mrr, ("ranking",)),
        Metric("recall@K", ranks.recall_at, ("ranking",)),
    )
}


def find_metric(metric: str) -> Metric:
    """The record of a metric, or of the family to which it belongs."""
    name = metric.strip().lower()
    family = re.sub(r"@[1-9][0-9]{0,8}$", "@K", name)
    if family in _BUILT_IN:
        return _BUILT_IN[family]
    known, failures = _installed()
    if family in known:
        return known[family]
    if name in ("bleu", "bleu-4", "bleu4"):
        raise EvalError(
            "Two metrics go by the name BLEU, and they differ by several points on the same "
            "output. Choose bleu-smoothed (the mean of smoothed sentence scores, usual for "
            "summaries) or bleu-corpus (n-grams pooled over the corpus, usual for code).",
            setting="metric",
        )
    raise EvalError(
        f"Unknown metric {metric!r}. Choose from: {', '.join(known)} (K is a number from 1)."
        + "".join(failures),
        setting="metric",
    )


def check_metric(metric: str, task: str | None = None) -> str:
    """The metric's name as scores spell it. Raises if it is unknown or does not fit the task.

    `task` is a task's name, or a kind: "generation", "classification" or "ranking".
    """
    name, kinds = metric.strip().lower(), find_metric(metric).kinds
    if task is not None and (kind := find_task(task).kind) not in kinds:
        fitting = [other.name for other in _installed()[0].values() if kind in other.kinds]
        raise EvalError(
            f"{name} does not measure {task}. Choose from: {', '.join(fitting)}.", setting="metric"
        )
    return name


def metric_version(metric: str) -> int:
    """The version that this release computes, which its signatures show as `v`."""
    return find_metric(metric).version


def _installed() -> tuple[dict[str, Metric], list[str]]:
    """Every metric, and a sentence on each entry point that failed, which stops no other."""
    known, failures = dict(_BUILT_IN), []
    for entry in entry_points(group=ENTRY_POINT):
        try:
            loaded = entry.load()
            metric = Metric.per_example(entry.name, loaded) if callable(loaded) else loaded
            if not isinstance(metric, Metric):
                raise TypeError("it is neither a function nor an evalkit.Metric")
        except Exception as error:
            failures.append(f" The metric {entry.name} ({entry.value}) failed to load: {error}.")
        else:
            known.setdefault(metric.name, metric)
    return known, failures
