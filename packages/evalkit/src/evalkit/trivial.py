"""Systems that learn nothing. A model that does not beat them has not shown anything."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from evalkit.metrics import check_task
from evalkit.metrics.labels import true_label
from evalkit.metrics.ngrams import ORDERS
from evalkit.metrics.overlap import sentence_bleu
from evalkit.records import Prediction, Row, single, target
from evalkit.search import bm25
from evalkit.tokens import bleu_tokens

_SAMPLE = 2000


def baselines(
    task: str,
    references: Iterable[Row],
    train: Iterable[Row] | None = None,
    *,
    pool: Iterable[Row] | None = None,
) -> dict[str, list[Prediction]]:
    """The predictions of each trivial system that the task and the data allow, by name.

    `train` is read once and not kept. `pool` holds the candidates of code search, by default the
    references. Systems that need the inputs are left out where the references have none.
    """
    check_task(task)
    references = list(references)
    has_inputs = any(row.get("input") for row in references)
    if task == "code-search":
        candidates = references if pool is None else list(pool)
        return {"BM25": bm25(references, candidates)} if has_inputs else {}

    detection = task == "bug-detection"
    seen = _Training(references, detection)
    for row in train or ():
        seen.add(row)

    answers: dict[str, Sequence[str | int]] = {}
    unseen: str | int = ""
    if detection:
        labels = seen.labels or Counter(map(true_label, references))
        unseen = int(labels[1] > labels[0])
        answers["majority label"] = [unseen] * len(references)
    if task == "summarization" and seen.rows:
        answers["best constant summary"] = [_best_constant(seen.sample)] * len(references)
    if has_inputs and not detection:
        answers["copy the input"] = [row.get("input", "") for row in references]
    if has_inputs and seen.has_inputs:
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


def _best_constant(summaries: Sequence[str]) -> str:
    """The summary with the highest mean smoothed BLEU against all of them."""
    tokens = [bleu_tokens(summary) for summary in summaries]
    grams = [_numbered_ngrams(text) for text in tokens]
    holders = defaultdict(list)
    for i, own in enumerate(grams):
        for gram in own:
            holders[gram].append(i)
    shared = {gram: np.array(places) for gram, places in holders.items()}
    lengths = np.array([len(text) for text in tokens], dtype=np.float64)

    def mean_bleu(i: int) -> float:
        matches = np.zeros((ORDERS, len(summaries)))
        for gram in grams[i]:
            matches[len(gram[0]) - 1, shared[gram]] += 1
        return float(sentence_bleu(lengths[i : i + 1], lengths, matches.T).mean())

    distinct = {summary: i for i, summary in enumerate(summaries)}
    return summaries[max(distinct.values(), key=mean_bleu)]


def _numbered_ngrams(tokens: Sequence[str]) -> list[tuple[tuple[str, ...], int]]:
    """Numbering the repeats of an n-gram turns clipped matching into an intersection."""
    counts = Counter(
        tuple(tokens[i : i + n]) for n in range(1, ORDERS + 1) for i in range(len(tokens) - n + 1)
    )
    return [(gram, repeat) for gram, count in counts.items() for repeat in range(count)]
