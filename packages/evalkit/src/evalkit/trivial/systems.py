"""Each trivial system's predictions, from one pass over the training set."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence

from evalkit.errors import EvalError
from evalkit.metrics.labels import true_label
from evalkit.records import Prediction, Row, listing, single, target
from evalkit.tasks import baseline_names, find_task
from evalkit.trivial.bm25 import bm25
from evalkit.trivial.constant import best_constant

_SAMPLE = 2000


def baselines(
    task: str,
    references: Iterable[Row],
    train: Iterable[Row] | None = None,
    *,
    pool: Iterable[Row] | None = None,
    names: Iterable[str] | None = None,
) -> dict[str, list[Prediction]]:
    """The predictions of each trivial system that the task and the data allow, by name.

    `task` is a task's name or a kind, and `names` chooses among the `baseline_names` of its kind.
    `train` is read once and not kept. `pool` holds the candidates of code search, by default the
    references. Systems that need the inputs are left out where the references have none.
    """
    kind = find_task(task).kind
    chosen = baseline_names(task) if names is None else tuple(names)
    if unknown := [name for name in chosen if name not in baseline_names(kind)]:
        raise EvalError(
            f"{task} has no baseline {listing(unknown)}. "
            f"Choose from: {', '.join(baseline_names(kind))}.",
            setting="names",
        )
    references = list(references)
    has_inputs = any(row.get("input") for row in references)
    if kind == "ranking":
        candidates = references if pool is None else list(pool)
        return {"BM25": bm25(references, candidates)} if chosen and has_inputs else {}

    detection = kind == "classification"
    seen = _Training(references, detection)
    if set(chosen) - {"copy the input"}:
        for row in train or ():
            seen.add(row)

    answers: dict[str, Sequence[str | int]] = {}
    unseen: str | int = ""
    if detection:
        labels = seen.labels or Counter(map(true_label, references))
        unseen = int(labels[1] > labels[0])
    if "majority label" in chosen:
        answers["majority label"] = [unseen] * len(references)
    if "best constant summary" in chosen and seen.rows:
        answers["best constant summary"] = [best_constant(seen.sample)] * len(references)
    if "copy the input" in chosen and has_inputs:
        answers["copy the input"] = [row.get("input", "") for row in references]
    if "training-set lookup" in chosen and has_inputs and seen.has_inputs:
        answers["training-set lookup"] = [seen.look_up(row, unseen) for row in references]
    ids = [str(row["id"]) for row in references]
    return {name: list(map(single, ids, values)) for name, values in answers.items()}


class _Training:
    """What the baselines need of a training set, in memory that does not grow with it."""

    def __init__(self, references: Sequence[Row], detection: bool) -> None:
        self.rows = 0
        self.has_inputs = False
        self.labels: Counter[int] = Counter()
        self.sample: list[str] = []
        self._detection = detection
        self._random = random.Random(0)
        self._targets: dict[str, Counter[str | int]] = {_key(r): Counter() for r in references}

    def add(self, row: Row) -> None:
        self.rows += 1
        answer: str | int
        if self._detection:
            answer = true_label(row)
            self.labels[answer] += 1
        else:
            answer = str(target(row))
            if len(self.sample) < _SAMPLE:
                self.sample.append(answer)
            elif (place := self._random.randrange(self.rows)) < _SAMPLE:
                self.sample[place] = answer
        if key := _key(row):
            self.has_inputs = True
            if key in self._targets:
                self._targets[key][answer] += 1

    def look_up(self, reference: Row, unseen: str | int) -> str | int:
        found = self._targets[_key(reference)]
        return found.most_common(1)[0][0] if found else unseen


def _key(row: Row) -> str:
    return "".join(row.get("input", "").split())
