"""A user's own table, or folder of patches."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

from datasets_se.code.answers import without_answer
from datasets_se.code.edits import split_tag
from datasets_se.code.lexing import MOD_START, START_BUG
from datasets_se.errors import DataError
from datasets_se.examples import SPLIT_WORD, Example, one_of, split_named
from datasets_se.files.dataset import MANIFEST
from datasets_se.files.reading import Record
from datasets_se.files.tables import TABLE, MissingColumn, column_name
from datasets_se.languages import LANGUAGES
from datasets_se.sources.readers.bugs import PATCH_FILE, patches
from datasets_se.sources.readers.upstream import Rows, Upstream, label_in, text_in
from datasets_se.sources.readers.vulnerabilities import encoded, first_cwe

_META = ("project", "commit", "file")
_FIELDS = ("input", "target", "id", "split", *_META, "cwe")
_ANSWERS_REMOVED = "Docstrings and comments that quote an example's answer were cut from its code."


def own(upstream: Upstream) -> Rows:
    if upstream.task.takes_patches and not upstream.columns and upstream.find(PATCH_FILE):
        one_of(upstream.source.language, LANGUAGES, "language for patches")
        yield from patches(upstream)
        return
    if upstream.unit == "method":
        raise DataError(f"{upstream.place} holds no .patch or .diff file to cut by method.")
    named = {one_of(f, _FIELDS, "field"): column_name(c) for f, c in upstream.columns.items()}
    columns = {field: field for field in _FIELDS if field not in named.values()}
    columns |= {"input": "input", "target": "target"} | named
    required = list(dict.fromkeys([columns["input"], columns["target"], *named.values()]))
    try:
        for split, id, place, record in upstream.tables(_tables(upstream), required):
            given = {
                field: text_in(record, column, place).replace("\r\n", "\n").strip()
                for field, column in columns.items()
                if column in record and field != "cwe"
            }
            if given.get("id") == "":
                raise DataError(f"{place}: the id is empty.")
            if "split" in given and not (split := split_named(given["split"])):
                raise DataError(
                    f"{place}: the split must be train, valid or test, not {given['split']!r}."
                )
            row: Example = {
                "id": given.get("id", id),
                "input": given["input"],
                "target": given["target"],
                "meta": _meta(record, given, columns.get("cwe", "")),
            }
            if upstream.task.has_labels:
                row["target"] = label_in(record, columns["target"], place)
            yield from ((split, each) for each in _for_task(upstream, row))
    except MissingColumn as error:
        raise DataError(f"{error} Name yours like this: --column input=HEADING") from None


def _tables(upstream: Upstream) -> list[Path]:
    if len(upstream.files) == 1:
        return list(upstream.files)
    every = upstream.find(rf".*{TABLE}")
    named = upstream.find(rf"(.*[^a-z])?{SPLIT_WORD}([^a-z].*)?{TABLE}")
    read = upstream.nearest(named or every)
    if others := [p for p in every if p not in read and p.name not in (MANIFEST, "dropped.jsonl")]:
        names = ", ".join(upstream.files[path] for path in others[:8])
        upstream.writer.notes.append(f"Not read: {names}{' and more' * (len(others) > 8)}.")
    return read


def _meta(record: Record, given: Mapping[str, str], cwe_column: str) -> dict[str, Any]:
    meta = dict(record["meta"]) if isinstance(record.get("meta"), dict) else {}
    # An accent can be saved in two ways, and one project must stay one group.
    meta |= {field: normalize("NFC", given[field]) for field in _META if given.get(field)}
    if cwe := record.get(cwe_column):
        meta["cwe"] = first_cwe(cwe)
    return meta


def _for_task(upstream: Upstream, row: Example) -> Iterator[Example]:
    task, language = upstream.task, upstream.source.language
    input, target = row["input"], str(row["target"])
    if task.has_edits and START_BUG not in input and MOD_START not in target:
        yield from encoded(upstream, row["id"], input, target, row["meta"])
        return
    if task.has_edits and (tag := split_tag(input)[0]):
        row["meta"]["cwe"] = tag
    elif task.prose == "target" and language in LANGUAGES:
        row["input"] = without_answer(input, target, language)
    elif task.prose == "input" and language in LANGUAGES:
        row["target"] = without_answer(target, input, language)
    is_cut = (row["input"], str(row["target"])) != (input, target)
    if is_cut and _ANSWERS_REMOVED not in upstream.writer.notes:
        upstream.writer.notes.append(_ANSWERS_REMOVED)
    yield row
