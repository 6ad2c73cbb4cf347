"""Every metric by name, and the metrics that fit each task."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from evalkit.errors import EvalError
from evalkit.metrics import codebleu, exact, labels, meteor, overlap, ranks
from evalkit.metrics.base import Counts
from evalkit.records import Row, texts

_DEFAULTS = {
    "summarization": ("bleu-smoothed", "meteor", "rouge-l"),
    "bug-fixing": ("exact-match", "bleu-corpus", "codebleu"),
    "bug-detection": ("accuracy", "precision", "recall", "f1", "mcc"),
    "code-search": ("mrr", "recall@1", "recall@5", "recall@10"),
    "vulnerability-repair": ("accuracy@1",),
}
_OF_TEXTS: dict[str, Callable[[Sequence[str], Sequence[str]], Counts]] = {
    "bleu-smoothed": overlap.bleu_smoothed,
    "bleu-corpus": overlap.bleu_corpus,
    "rouge-l": overlap.rouge_l,
    "exact-match": exact.exact_match,
}
_FOR_GENERATION = (*_OF_TEXTS, "meteor", "codebleu", "accuracy@K")
_FOR_DETECTION = _DEFAULTS["bug-detection"]
_FOR_SEARCH = ("mrr", "recall@K")


def check_task(task: str) -> None:
    if task not in _DEFAULTS:
        raise EvalError(f"Unknown task {task!r}. Choose from: {', '.join(_DEFAULTS)}.")


def default_metrics(task: str) -> tuple[str, ...]:
    """The metrics usually reported for a task, the main one first."""
    check_task(task)
    return _DEFAULTS[task]


def check_metric(metric: str, task: str | None = None) -> str:
    """The metric's name as scores spell it. Raises if it is unknown or does not fit the task."""
    name = metric.strip().lower()
    if name in ("bleu", "bleu-4", "bleu4"):
        raise EvalError(
            "Two metrics go by the name BLEU, and they differ by several points on the same "
            "output. Choose bleu-smoothed (the mean of smoothed sentence scores, usual for "
            "summaries) or bleu-corpus (n-grams pooled over the corpus, usual for code)."
        )
    family = re.sub(r"@[1-9][0-9]{0,8}$", "@K", name)
    known = (*_FOR_GENERATION, *_FOR_DETECTION, *_FOR_SEARCH)
    if family not in known:
        raise EvalError(
            f"Unknown metric {metric!r}. Choose from: {', '.join(known)} (K is a number from 1)."
        )
    if task is not None:
        check_task(task)
        special = {"bug-detection": _FOR_DETECTION, "code-search": _FOR_SEARCH}
        fitting = special.get(task, _FOR_GENERATION)
        if family not in fitting:
            raise EvalError(f"{name} does not measure {task}. Choose from: {', '.join(fitting)}.")
    return name


def count(
    name: str,
    predictions: Sequence[Row],
    references: Sequence[Row],
    *,
    language: str | None,
    paraphrases: Path | None,
) -> Counts:
    """Reduce each joined pair to the counts of a metric whose name has been checked."""
    family, _, k = name.partition("@")
    if k and family == "accuracy":
        return exact.accuracy_at(int(k), predictions, references)
    if k:
        return ranks.recall_at(int(k), predictions)
    if name == "mrr":
        return ranks.mrr(predictions)
    if name in _FOR_DETECTION:
        return labels.classification(name, predictions, references)
    if name == "meteor":
        return meteor.meteor(*texts(predictions, references), paraphrases)
    if name == "codebleu":
        return codebleu.codebleu(*texts(predictions, references), language)
    return _OF_TEXTS[name](*texts(predictions, references))
