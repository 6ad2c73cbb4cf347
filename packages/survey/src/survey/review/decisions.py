"""Reading people's decisions: tables that override any label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from survey.errors import SurveyError
from survey.papers import LABELS
from survey.reading.sheets import Sheet, column_name, read_sheet
from survey.review import fingerprints
from survey.review.directory import Directory

FORMAT = 2
FIELD = "field: "  # begins the name of a reviewer's own column
COLUMNS = ("paper", "status", "reason", *LABELS[1:], "note")
# What the review page notes beside each decision.
CIRCUMSTANCES = ("review: title", "review: by", "review: basis", "review: queue", "review: time")
RESOLVING = "conflicts"  # the queue whose decisions overrule those of other reviewers

# A spreadsheet may quote the line and pad it with separators.
_VERSION_LINE = re.compile(
    r'^[ "#]*format[ ":=,;\t]+(\d+)[ ",;|\t]*$', re.IGNORECASE | re.MULTILINE
)
_OWN_FIELD = re.compile(r"field\s*:\s*(\S.*)", re.IGNORECASE)
_ESCAPE = re.compile(r"^'(?=[=+\-@#'])")
_CHOICES = {
    "status": {
        **dict.fromkeys(("included", "include", "yes"), "included"),
        **dict.fromkeys(("excluded", "exclude", "no"), "excluded"),
        **dict.fromkeys(("deferred", "defer"), "deferred"),
    },
    "track": {"main": "main", "other": "other"},
}
# The columns of papers.csv and close_calls.csv that hold no label.
_LISTED = {"doi", "basis", "decided", "sources", "authors", "proposed", "year_estimated"}
_LISTED |= {"in_doubt", fingerprints.COLUMN}


@dataclass(frozen=True)
class Decision:
    source: str
    reviewer: str
    paper: str
    cells: Mapping[str, str]
    fields: Mapping[str, str] = field(default_factory=dict)
    title: str = ""  # the paper's, when it was decided
    basis: str = ""  # what there was to read then
    queue: str = ""


def open_decisions(path: Path) -> Sheet:
    needs = f"has no header. It needs `paper` and any of: {', '.join(COLUMNS[1:])}"
    sheet = read_sheet(path, lambda names: "paper" in names and len(names) > 1, needs)
    version = _VERSION_LINE.search(sheet.preamble)
    if version and int(version[1]) > FORMAT:
        raise SurveyError(
            f"{path} has format {version[1]}, and this release reads up to format {FORMAT}."
            " Upgrade t4se."
        )
    sheet.refuse_repeated(COLUMNS)
    return sheet


def read_decisions(
    sheets: Sequence[Sheet], directory: Directory | None = None
) -> tuple[list[Decision], list[str]]:
    """The decisions of these files, and warnings. A file that names no reviewer is one."""
    decisions, warnings = [], []
    stems = [sheet.path.stem for sheet in sheets]
    # A field has one spelling in all files.
    fields = {c: name for sheet in reversed(sheets) for c, name in own_fields(sheet.header).items()}
    for sheet in sheets:
        reviewer = sheet.path.stem if stems.count(sheet.path.stem) == 1 else str(sheet.path)
        warnings += _check_columns(sheet)
        # The row's own cells would otherwise all count as a person's decisions.
        is_listing = "in_doubt" in sheet.names or {"basis", "sources"} <= set(sheet.names)
        is_listing |= fingerprints.COLUMN in sheet.names
        for line, cells in sheet.rows:
            if cells[0].startswith("#"):
                continue
            source, row = f"{sheet.path}, line {line}", sheet.named(cells)
            row = {column: _ESCAPE.sub("", cell) for column, cell in row.items()}
            if is_listing:
                row = _edits(source, row, directory)
            decision = parse_decision(source, reviewer, row, fields)
            if decision.cells or decision.fields or not is_listing:
                decisions.append(decision)
    return decisions, warnings


def own_fields(header: Sequence[str]) -> dict[str, str]:
    """The names of a reviewer's own fields, by their columns."""
    matches = filter(None, map(_OWN_FIELD.fullmatch, header))
    return {column_name(match[0]): match[1] for match in matches}


def parse_decision(
    source: str, reviewer: str, row: Mapping[str, str], fields: Mapping[str, str]
) -> Decision:
    cells = {column: value for column, value in row.items() if value and column in ("", *COLUMNS)}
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
    if not re.fullmatch(r"(?i)(19|20)\d\d(\.0+)?|none", cells.get("year", "none")):
        raise SurveyError(f"{source}: year is '{cells['year']}'. Write four digits.")
    title, by, basis, queue, _ = (row.get(column_name(name), "") for name in CIRCUMSTANCES)
    values = {name: row[column] for column, name in fields.items() if row.get(column)}
    return Decision(source, by or reviewer, cells.pop("paper"), cells, values, title, basis, queue)


def _check_columns(sheet: Sheet) -> list[str]:
    known = {*COLUMNS, *map(column_name, CIRCUMSTANCES), *own_fields(sheet.header)}
    if not {"sources", "in_doubt", fingerprints.COLUMN}.isdisjoint(sheet.names):
        known |= _LISTED
    others = [
        name
        for i, name in enumerate(sheet.names)
        if name not in known and any(any(cells[i : i + 1]) for _, cells in sheet.rows)
    ]
    for name in others:
        if meant := get_close_matches(name, [c for c in COLUMNS if c not in sheet.names], 1, 0.7):
            raise SurveyError(f"{sheet.path}: '{name}' is not a column. Did you mean '{meant[0]}'?")
    advice = f"These count: {', '.join(COLUMNS)}, and your own as `{FIELD}NAME`."
    return [f"{sheet.path}: column '{name}' is ignored. {advice}" for name in others]


def _edits(source: str, row: Mapping[str, str], directory: Directory | None) -> dict[str, str]:
    """What a person changed in a row. Without its fingerprint, what differs from the rules."""
    if written := row.get(fingerprints.COLUMN):
        return fingerprints.changed(row, written)
    if not directory:
        raise SurveyError(f"{source} has no fingerprint to show what was changed. Give --papers.")
    found = directory.look_up(row.get("paper", ""))
    if len(found) != 1:
        return {"paper": row.get("paper", ""), "note": "not found"}  # reported when it is applied
    return fingerprints.changed(row, fingerprints.fingerprint(directory.papers[found[0]]))
