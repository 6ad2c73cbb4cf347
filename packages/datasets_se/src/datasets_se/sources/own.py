"""A user's own table, or folder of patches."""

from datasets_se.code.edits import split_tag
from datasets_se.code.lexing import MOD_START, START_BUG
from datasets_se.errors import DataError
from datasets_se.examples import DETECTION, FIXING, REPAIR, example, one_of
from datasets_se.reading import column_name
from datasets_se.sources.bugs import PATCH_FILE, patches
from datasets_se.sources.upstream import (
    SPLIT_WORD,
    TABLE,
    Rows,
    Upstream,
    label_in,
    split_named,
    text_in,
)
from datasets_se.sources.vulnerabilities import encoded, first_cwe

_META = ("project", "commit", "file", "cwe")
_FIELDS = ("input", "target", "id", "split", *_META)


def own(upstream: Upstream) -> Rows:
    task = upstream.source.task
    if task == FIXING and not upstream.columns and upstream.find(PATCH_FILE):
        yield from patches(upstream)
        return
    named = {one_of(f, _FIELDS, "field"): column_name(c) for f, c in upstream.columns.items()}
    columns = {field: field for field in _FIELDS if field not in named.values()}
    columns |= {"input": "input", "target": "target"} | named
    required = list(dict.fromkeys([columns["input"], columns["target"], *named.values()]))
    paths = list(upstream.files)
    if len(paths) > 1:
        paths = upstream.find(rf"(.*[^a-z])?{SPLIT_WORD}([^a-z].*)?{TABLE}")
        paths = paths or upstream.find(rf".*{TABLE}")
    for split, id, place, record in upstream.tables(paths, required):
        given = {
            field: text_in(record, column, place).strip()
            for field, column in columns.items()
            if column in record and field != "cwe"
        }
        if given.get("id") == "":
            raise DataError(f"{place}: the id is empty.")
        id = given.get("id", id)
        if "split" in given and not (split := split_named(given["split"])):
            raise DataError(
                f"{place}: the split must be train, valid or test, not {given['split']!r}."
            )
        meta = dict(record["meta"]) if isinstance(record.get("meta"), dict) else {}
        meta |= {field: given[field] for field in _META if given.get(field)}
        if cwe := record.get(columns.get("cwe", "")):
            meta["cwe"] = first_cwe(cwe)
        input, target = (given[side].replace("\r\n", "\n") for side in ("input", "target"))
        if task == REPAIR and START_BUG not in input and MOD_START not in target:
            yield from ((split, row) for row in encoded(upstream, id, input, target, meta))
            continue
        if task == REPAIR and (tag := split_tag(input)[0]):
            meta["cwe"] = tag
        label = label_in(record, columns["target"], place) if task == DETECTION else target
        yield split, {**example(id, input, label), "meta": meta}
