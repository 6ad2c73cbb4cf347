"""Funcom: its tokenised release, its raw release, and the first study's TSV files."""

from collections.abc import Iterator
from pathlib import Path

from datasets_se.code.functions import first_sentence
from datasets_se.errors import DataError
from datasets_se.examples import example, one_of
from datasets_se.reading import json_members, lines
from datasets_se.sources.upstream import Rows, Upstream

_LAYOUTS = {"tokenized": "functions", "processed": r"functions\.json", "tsv": r".*\.tsv"}


def funcom(upstream: Upstream) -> Rows:
    present = [layout for layout, name in _LAYOUTS.items() if upstream.find(name)]
    if not present:
        raise upstream.missing()
    layout = one_of(upstream.variant or present[0], present, "variant")
    if len(present) > 1 and not upstream.variant:
        upstream.writer.notes.append(
            f"Read the {layout} layout. Choose {' or '.join(present[1:])} with --variant."
        )
    if layout == "tsv":
        for split, path in upstream.by_split(upstream.find(_LAYOUTS["tsv"])):
            for position, (code, summary) in enumerate(_two_columns(upstream.use(path))):
                yield split, example(f"{split}-{position}" if split else position, code, summary)
        return
    (functions,) = upstream.nearest(upstream.find(_LAYOUTS[layout]))
    is_raw = layout == "processed"
    comments = upstream.beside(functions, "comments.json" if is_raw else "comments")
    read = json_members if is_raw else _two_columns
    summaries, projects = upstream.lookup(), upstream.lookup()
    unpaired = summaries.update(read(upstream.use(comments)))
    if project_map := upstream.one("fid_pid"):
        projects.update(_two_columns(upstream.use(project_map)))
    for id, code in read(upstream.use(functions)):
        summary = summaries.get(id)
        if not isinstance(summary, str) or not isinstance(code, str):
            raise DataError(f"{functions} and {comments} do not both hold text for the id {id}.")
        unpaired -= 1
        summary = first_sentence(summary) if is_raw else summary
        project = (projects.get(id) or f"unknown-{id}") if project_map else None
        yield None, example(id, code.strip(), summary, project=project)
    if unpaired:
        raise DataError(f"Files of unequal length: {functions} and {comments}. Get both again.")


def _two_columns(path: Path) -> Iterator[tuple[str, str]]:
    # Not CSV: a quotation mark here is part of the code.
    for number, line in enumerate(lines(path), 1):
        if line.strip():
            first, tab, second = line.rpartition("\t")
            if not tab:
                raise DataError(f"{path}, line {number}: expected two columns with a tab between.")
            yield first.strip(), second.strip()
