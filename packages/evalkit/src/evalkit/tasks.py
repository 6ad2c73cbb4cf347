"""All that evalkit knows of tasks. A kind of task can stand wherever a task's name does."""

from dataclasses import dataclass

from evalkit.errors import EvalError

KINDS = ("generation", "classification", "ranking")


@dataclass(frozen=True)
class Task:
    kind: str
    metrics: tuple[str, ...]  # those usually reported, the main one first
    baselines: tuple[str, ...]


_OF_CODE = ("copy the input", "training-set lookup")
_OF_TEXT = ("best constant summary", *_OF_CODE)
_CLASSIFICATION = Task(
    "classification",
    ("accuracy", "precision", "recall", "f1", "mcc"),
    ("majority label", "training-set lookup"),
)
_RANKING = Task("ranking", ("mrr", "recall@1", "recall@5", "recall@10"), ("BM25",))
_TASKS = {
    "summarization": Task("generation", ("bleu-smoothed", "meteor", "rouge-l"), _OF_TEXT),
    "bug-fixing": Task("generation", ("exact-match", "bleu-corpus", "codebleu"), _OF_CODE),
    "bug-detection": _CLASSIFICATION,
    "code-search": _RANKING,
    "vulnerability-repair": Task("generation", ("accuracy@1",), _OF_CODE),
    "generation": Task("generation", ("exact-match", "bleu-smoothed", "rouge-l"), _OF_TEXT),
    "classification": _CLASSIFICATION,
    "ranking": _RANKING,
}


def find_task(name: str) -> Task:
    if name not in _TASKS:
        raise EvalError(f"Unknown task {name!r}. Choose from: {', '.join(_TASKS)}.", setting="task")
    return _TASKS[name]


def is_ranking(name: str | None) -> bool:
    return name in _TASKS and _TASKS[name].kind == "ranking"


def default_metrics(task: str) -> tuple[str, ...]:
    """The metrics usually reported for a task or a kind of task, the main one first."""
    return find_task(task).metrics


def baseline_names(task: str) -> tuple[str, ...]:
    """The trivial systems that fit a task or a kind of task."""
    return find_task(task).baselines
