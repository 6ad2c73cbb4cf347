"""Ranking a pool of code for each query: by vectors from a model, or by BM25."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalkit.errors import EvalError
from evalkit.records import Output, Prediction, Row, by_id
from evalkit.tokens import search_words

_CELLS_AT_ONCE = 1 << 22
_LISTED = 10
_K1, _B = 1.2, 0.75


def rank_vectors(ids: Sequence[str], queries: ArrayLike, codes: ArrayLike) -> list[Prediction]:
    """Rank all codes for each query by dot product, without holding the whole matrix.

    Code i has `ids[i]` and answers query i. Codes beyond the last query are distractors.
    """
    query_rows, code_rows = _vectors(queries, "query"), _vectors(codes, "code")
    if not len(query_rows) <= len(code_rows) == len(ids):
        raise EvalError(
            f"There are {len(query_rows)} queries, {len(code_rows)} codes and {len(ids)} ids. "
            "Give a code for each query and an id for each code."
        )
    if query_rows.shape[1] != code_rows.shape[1]:
        raise EvalError(
            f"Queries have {query_rows.shape[1]} dimensions and codes {code_rows.shape[1]}."
        )
    # A matrix product can round two equal columns differently, which would break their tie.
    first: dict[bytes, int] = {}
    twin = np.array([first.setdefault(row.tobytes(), i) for i, row in enumerate(code_rows)])
    del first
    copies = np.flatnonzero(twin != np.arange(len(twin)))

    def similarities(batch: slice) -> NDArray[Any]:
        with np.errstate(over="ignore", invalid="ignore"):
            products: NDArray[Any] = query_rows[batch] @ code_rows.T
        if not np.isfinite(products).all():
            raise EvalError("The vectors' dot products overflow. Scale the vectors down.")
        products[:, copies] = products[:, twin[copies]]
        return products

    return list(_rank(list(map(str, ids)), range(len(query_rows)), similarities))


def _vectors(values: ArrayLike, kind: str) -> NDArray[Any]:
    rows = np.asarray(values)
    if rows.ndim != 2 or not rows.size or rows.dtype.kind not in "fiub":
        raise EvalError(f"The {kind} vectors must be a matrix of numbers, one vector a row.")
    if (unusable := np.flatnonzero(~np.isfinite(rows).all(axis=1))).size:
        raise EvalError(f"The {kind} vector at index {unusable[0]} has a NaN or infinite value.")
    return rows.astype(np.result_type(rows, np.float32), copy=False)


def bm25(references: Sequence[Row], pool: Sequence[Row]) -> list[Prediction]:
    """Rank the targets of `pool` for each reference's input."""
    places = {id_: i for i, id_ in enumerate(by_id(pool, "pool's examples"))}
    for row in references:
        if str(row["id"]) not in places:
            raise EvalError(f"The pool lacks the answer to the query {row['id']!r}.")
    documents = [Counter(search_words(str(row["target"]))) for row in pool]
    holding = Counter(word for document in documents for word in document)
    columns = {word: i for i, word in enumerate(holding)}
    weights = _matrix(documents, columns)
    lengths = np.array([document.total() for document in documents], dtype=np.float64)
    damping = _K1 * (1 - _B + _B * lengths / (lengths.mean() or 1))
    frequency = np.array(list(holding.values()))
    rarity = np.log1p((len(pool) - frequency + 0.5) / (frequency + 0.5))
    saturation = weights.data + np.repeat(damping, np.diff(weights.indptr))
    weights.data *= rarity[weights.indices] * (_K1 + 1) / saturation
    by_word = weights.T.tocsr()
    queries = _matrix([Counter(search_words(row["input"])) for row in references], columns)
    answers = [places[str(row["id"])] for row in references]
    return list(_rank(list(places), answers, lambda batch: (queries[batch] @ by_word).toarray()))


def _matrix(bags: Sequence[Counter[str]], columns: dict[str, int]) -> Any:
    from scipy.sparse import csr_array

    counts: list[int] = []
    indices: list[int] = []
    starts = [0]
    for bag in bags:
        known = [word for word in bag if word in columns]
        counts += [bag[word] for word in known]
        indices += [columns[word] for word in known]
        starts.append(len(counts))
    return csr_array((counts, indices, starts), (len(bags), len(columns)), dtype=np.float64)


def _rank(
    ids: Sequence[str], answers: Sequence[int], similarities: Callable[[slice], NDArray[Any]]
) -> Iterator[Prediction]:
    step, listed = max(1, _CELLS_AT_ONCE // len(ids)), min(_LISTED, len(ids))
    for start in range(0, len(answers), step):
        batch = slice(start, start + step)
        for answer, row in zip(answers[batch], similarities(batch), strict=True):
            top = np.argpartition(-row, listed - 1)[:listed].tolist()
            top.sort(key=lambda i, row=row, answer=answer: (-row[i], i == answer, i))
            outputs: list[Output] = [{"value": ids[i], "score": float(row[i])} for i in top]
            rank = int(np.count_nonzero(row >= row[answer]))
            yield {"id": ids[answer], "outputs": outputs, "rank": rank, "pool": len(ids)}
