"""People's decisions: a CSV file that overrides any label. It is only ever read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from survey.errors import SurveyError
from survey.papers import Paper
from survey.reading.records import find_doi, title_key
from survey.reading.sheets import read_sheet
from survey.reading.textfiles import read_text
from survey.reading.venues import known_venue

FORMAT = 1
# A spreadsheet may quote the line and pad it with separators.
_VERSION_LINE = re.compile(
    r'^[ "#]*format[ ":=,;\t]+(\d+)[ ",;|\t]*$', re.IGNORECASE | re.MULTILINE
)
_LISTS = ("applications", "models_used", "models_mentioned", "datasets")
_COLUMNS = ("paper", "status", "reason", *_LISTS, "venue", "year", "track", "title", "note")
_CHOICES = {
    "status": {
        **dict.fromkeys(("included", "include", "yes"), "included"),
        **dict.fromkeys(("excluded", "exclude", "no"), "excluded"),
    },
    "track": {"main": "main", "other": "other"},
}


@dataclass(frozen=True)
class Decision:
    source: str
    paper: str
    cells: Mapping[str, str]


def read_decisions(path: Path) -> tuple[list[Decision], list[str]]:
    """The decisions, and warnings."""
    text = read_text(path)
    version = _VERSION_LINE.search(text)
    if version and int(version[1]) > FORMAT:
        raise SurveyError(
            f"{path} has format {version[1]}, and this release reads up to format {FORMAT}."
            " Upgrade t4se."
        )
    needs = f"has no header. It needs `paper` and any of: {', '.join(_COLUMNS[1:])}"
    sheet = read_sheet(path, lambda names: "paper" in names and len(names) > 1, needs)
    header, rows = sheet.names, [(line, sheet.named(cells)) for line, cells in sheet.rows]
    others = [c for c in header if c not in _COLUMNS and any(row.get(c) for _, row in rows)]
    for column in others:
        if meant := get_close_matches(column, [c for c in _COLUMNS if c not in header], 1, 0.7):
            raise SurveyError(f"{path}: '{column}' is not a column. Did you mean '{meant[0]}'?")
    decisions = [
        _decision(f"{path}, line {line}", cells)
        for line, cells in rows
        if not cells.get(header[0], "").startswith("#")
    ]
    known = ", ".join(_COLUMNS)
    return decisions, [f"{path}: column '{c}' is ignored. These count: {known}." for c in others]


def _decision(source: str, row: Mapping[str, str]) -> Decision:
    cells = {column: value for column, value in row.items() if value and column in ("", *_COLUMNS)}
    if "" in cells:
        raise SurveyError(f"{source} has more cells than the header. Quote cells that hold lists.")
    if "paper" not in cells:
        raise SurveyError(f"{source} names no paper. Give its id, file, DOI or title.")
    for column, choices in _CHOICES.items():
        if column in cells:
            if cells[column].lower() not in choices:
                allowed = " or ".join(dict.fromkeys(choices.values()))
                raise SurveyError(f"{source}: {column} is '{cells[column]}'. Write {allowed}.")
            cells[column] = choices[cells[column].lower()]
    if not re.fullmatch(r"(19|20)\d\d(\.0+)?", cells.get("year", "2000")):
        raise SurveyError(f"{source}: year is '{cells['year']}'. Write four digits.")
    return Decision(source, cells.pop("paper"), cells)


class Directory:
    """Finds papers by id, file, entry key, DOI or title."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        self._ids = {paper.id.casefold(): i for i, paper in enumerate(papers)}
        self._others: dict[str, set[int]] = defaultdict(set)
        for i, paper in enumerate(papers):
            files = [Path(source) for source in paper.sources if source.lower().endswith(".pdf")]
            names = [name for file in files for name in (str(file), file.name, file.stem)]
            names += [paper.doi or "", paper.citation.get("key", ""), title_key(paper.title)]
            for name in filter(None, names):
                self._others[name.casefold()].add(i)

    def look_up(self, name: str) -> list[int]:
        name = name.strip().casefold().replace("\\", "/")
        if name in self._ids:
            return [self._ids[name]]
        keys = (name, find_doi(name), title_key(name), name.rpartition("/")[2])
        return next((sorted(self._others[key]) for key in keys if key in self._others), [])


def apply_decisions(
    papers: Sequence[Paper], decisions: Iterable[Decision], known: Iterable[str]
) -> tuple[list[Paper], list[str]]:
    """The papers as decided, and warnings. Of two rows about one label, the later holds."""
    decided, warnings = list(papers), []
    directory = Directory(papers)
    spellings = {name.casefold(): name for name in known}
    for decision in decisions:
        found = directory.look_up(decision.paper)
        if len(found) > 1:
            ids = ", ".join(papers[i].id for i in found)
            raise SurveyError(f"{decision.source}: '{decision.paper}' could be {ids}. Give the id.")
        if not found:
            warnings.append(f"{decision.source}: no paper here is '{decision.paper}'.")
            continue
        paper = decided[found[0]] = _decide(decided[found[0]], decision.cells, spellings)
        for name in (name for column in _LISTS for name in getattr(paper, column)):
            if name.casefold() not in spellings:
                spellings[name.casefold()] = name
                warnings.append(f"{decision.source}: '{name}' is a new name; counted as written.")
    return decided, warnings


def _decide(paper: Paper, cells: Mapping[str, str], spellings: Mapping[str, str]) -> Paper:
    changes: dict[str, Any] = dict(cells)
    for column in _LISTS:
        if column in cells:
            changes[column] = _edit(getattr(paper, column), cells[column], spellings)
    if "year" in cells:
        changes["year"] = int(cells["year"][:4])
    if "venue" in cells:
        changes["venue"] = known_venue(cells["venue"]) or cells["venue"]
    labels = [column for column in changes if column != "note"]

    # A model has one role, and the status follows the models unless a person has set it.
    used = changes.get("models_used", paper.models_used)
    mentioned = changes.get("models_mentioned", paper.models_mentioned)
    if "models_used" not in cells:
        used = tuple(name for name in used if name not in mentioned)
    elif "models_mentioned" not in cells:
        mentioned = (*mentioned, *paper.models_used)
    changes["models_used"] = used
    changes["models_mentioned"] = tuple(name for name in mentioned if name not in used)
    changes["coincidences"] = tuple(n for n in paper.coincidences if n not in (*used, *mentioned))
    if "status" in cells:
        changes.setdefault("reason", "decided by a person")
    elif used != paper.models_used and "status" not in paper.decided:
        if bool(used) != bool(paper.models_used):
            changes["status"] = "included" if used else "excluded"
            changes.setdefault("reason", "keywords only mentioned" if not used else "")
            labels.append("status")
        if changes.get("status", paper.status) == "included":
            changes["reason"] = cells.get("reason") or f"uses {', '.join(used)}"
    settled = {*labels, *(paper.close_calls if changes.get("status") == "excluded" else ())}
    return replace(
        paper,
        **changes,
        decided=tuple(dict.fromkeys([*paper.decided, *labels])),
        close_calls={
            label: why for label, why in paper.close_calls.items() if label not in settled
        },
    )


def _edit(current: Sequence[str], cell: str, spellings: Mapping[str, str]) -> tuple[str, ...]:
    """`A; B` replaces a list, `add A; remove B` changes it, and `none` empties it."""
    edits = [
        re.fullmatch(r"(?:(add|remove) +|([+-]) *)?(.+)", item.strip(), re.IGNORECASE | re.DOTALL)
        for item in re.split(r"[;,\n]", cell.lstrip("'"))
    ]
    items = [((edit[1] or edit[2] or "").lower(), edit[3]) for edit in edits if edit]
    names = list(current) if items and items[0][0] else []
    adding = True
    for verb, written in items:
        adding = verb in ("add", "+") if verb else adding
        name = spellings.get(written.casefold(), written)
        names = [other for other in names if other != name]
        if adding and written.lower() != "none":
            names.append(name)
    return tuple(names)
