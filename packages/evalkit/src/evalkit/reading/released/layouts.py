"""The layouts of clm and of RepairLLaMA, and tables with a column of verdicts."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from evalkit.errors import EvalError
from evalkit.reading import fields as known
from evalkit.reading.fields import Record, Wanted, field_name
from evalkit.reading.layouts import read_records
from evalkit.reading.released.spans import instead_of, of_clm
from evalkit.records import Row, by_id, listing
from evalkit.verdicts import FAILS, PLAUSIBLE, RELEASED, UNCOMPILABLE, VERDICTS

Candidates = Iterator[tuple[str, str | None, Any]]
"""Each candidate's bug, its code, and its verdict as the file words it."""

_WORDS = {
    **{verdict: verdict for verdict in VERDICTS},
    **dict.fromkeys(("pass", "passed", "true", "yes", "1"), PLAUSIBLE),
    **dict.fromkeys(("wrong", "fail", "failed", "false", "no", "0"), FAILS),
}
_IDS = (*known.ID, "bug", "bug_id", "task_id", "identifier")
_CODE = (*known.PREDICTION, "patch", "value", "generation", "completion")
_VERDICT_COLUMNS = ("verdict", "correctness", "plausible", "passed")
_HEAD = 2**16


def read_released(
    path: str | Path,
    references: Sequence[Row],
    *,
    verdict_column: str | None = None,
    format: str | None = None,
    column: str | None = None,
    id_column: str | None = None,
) -> list[dict[str, Any]] | None:
    """A prediction for each reference, with the file's verdicts. None for any other kind of file.

    A table has a row for each candidate, best first. A bug that the file lacks gets no candidates,
    and one that the references lack is passed over.
    """
    path, examples = Path(path), by_id(references, "references")
    wanted = Wanted(known.named(column, _CODE), known.named(id_column, _IDS))
    try:
        found = _candidates(path, examples, wanted, format, verdict_column)
        if found is None:
            return None
        outputs: dict[str, list[dict[str, Any]]] = {}
        for id_, code, word in found:
            if (verdict := _WORDS.get(str(word).strip().lower())) is None:
                raise EvalError(
                    f"{path}: {word!r:.40}, for {id_!r}, is no verdict. Use: {', '.join(_WORDS)}."
                )
            output = {"value": code, "verdict": verdict, "judged_with": RELEASED}
            outputs.setdefault(id_, []).append(output)
    except (KeyError, TypeError, AttributeError, json.JSONDecodeError) as error:
        raise EvalError(f"{path} begins like a release of verdicts, but has {error!r}.") from None
    if outputs.keys().isdisjoint(examples):
        raise EvalError(
            f"{path} is for other bugs ({listing(outputs)}) than the references "
            f"({listing(examples)})."
        )
    return [{"id": id_, "outputs": outputs.get(id_, []), "complete": True} for id_ in examples]


def _candidates(
    path: Path, examples: Mapping[str, Row], wanted: Wanted, format: str | None, column: str | None
) -> Candidates | None:
    def records() -> Iterator[Record]:
        return read_records(path, format, wanted)[1]

    if column:
        return _table(path, records(), wanted, field_name(column))
    if not path.is_file():
        return None
    if path.suffix == ".json":
        with path.open("rb") as file:
            head = file.read(_HEAD)
        if b'"config"' in head[:100] and b'"correctness"' in head:
            return _clm(json.loads(path.read_bytes()), examples)
    has_tests = any("tests" in (row.get("meta") or {}) for row in examples.values())
    if not (has_tests or ".jsonl" in path.suffixes):
        return None
    try:
        first = {field_name(name): value for name, value in next(records())[1].items()}
    except (EvalError, StopIteration):  # the usual reader says what is wrong
        return None
    if {"identifier", "evaluation"} <= first.keys():
        return _repairllama(records(), examples)
    if has_tests and "outputs" not in first and (name := known.first(first, _VERDICT_COLUMNS)):
        return _table(path, records(), wanted, name)
    return None


def _clm(document: Row, examples: Mapping[str, Row]) -> Candidates:
    for id_, bug in document["data"].items():
        # Models that were not fine-tuned write the whole function, but for CodeT5's infilling.
        is_hunk = "function range" not in bug or document["config"].startswith("CODET5_BASE")
        for output in bug["output"]:
            code = of_clm(bug, output["patch"], examples.get(id_, {}), is_hunk=is_hunk)
            yield id_, code, output["correctness"]


def _repairllama(records: Iterable[Record], examples: Mapping[str, Row]) -> Candidates:
    for _, row in records:
        id_ = row["identifier"]
        for each in row["evaluation"] or ():
            if not each or each["generation"] is None:
                yield id_, None, UNCOMPILABLE
                continue
            verdict = PLAUSIBLE if each["test"] else FAILS if each["compile"] else UNCOMPILABLE
            code = instead_of(row.get("buggy_code"), each["generation"], examples.get(id_, {}))
            yield id_, code, verdict


def _table(path: Path, records: Iterable[Record], wanted: Wanted, column: str) -> Candidates:
    for place, record in records:
        row = {field_name(name): value for name, value in record.items()}
        id_ = row[known.required(path, place, row, wanted.ids, "id_column")]
        codes = row[known.required(path, place, row, wanted.texts)]
        words = row[known.required(path, place, row, [column], "verdict_column")]
        if not isinstance(codes, list):
            codes, words = [codes], [words]
        if not isinstance(words, list) or len(words) != len(codes):
            raise EvalError(f"{path}, {place}: {column!r} must have a verdict for each candidate.")
        for code, word in zip(codes, words, strict=True):
            yield str(id_).strip(), code, word
