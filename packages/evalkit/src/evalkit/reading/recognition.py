"""Telling a file's layout from its name and its first lines."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from evalkit.errors import EvalError
from evalkit.reading.fields import ID, field_name

_ID_AND_TAB = re.compile(r' *"?\w\S* *\t')
_NUMBER_AND_OTHER_SEPARATOR = re.compile(r' *"?(\d+)"?(?:[,;|]| +\S)')
_QUOTED_CELL = r'"(?:[^"]++|"")*+"'
_QUOTED_OR_PLAIN_CELLS = re.compile(rf'(?:(?:{_QUOTED_CELL}|[^"\t\n]*+)(?:[\t\n]|\Z))*+')
_WHOLE_QUOTED_CELL = re.compile(rf"(?<![^\t\n]){_QUOTED_CELL}(?![^\t\n])")
_QUOTED_OR_UNQUOTED_CELLS = re.compile(rf'(?:(?:{_QUOTED_CELL}|(?!")[^\t\n]*+)(?:[\t\n]|\Z))*+')


def recognise(path: Path, suffix: str, head: Sequence[str], names: Collection[str]) -> str:
    filled = [line for line in head if line.strip()]
    if suffix in (".jsonl", ".json", ".ndjson") or (filled and _is_json(filled[0])):
        return "jsonl"
    if suffix == ".csv" or _has_header(head, names):
        return "csv"
    tabbed = sum(bool(_ID_AND_TAB.match(line)) for line in filled)
    several_words = sum(len(line.split()) > 1 for line in filled)
    if suffix == ".tsv" or 2 * tabbed > several_words:
        return "tsv"
    numbers = {match[1] for line in filled if (match := _NUMBER_AND_OTHER_SEPARATOR.match(line))}
    if len(numbers) > max(1, len(filled) / 2):
        raise EvalError(
            f"The lines of {path} seem to begin with ids, but no tab follows them. Write "
            "id<TAB>text, or add a header such as id,text. If the numbers are part of the texts, "
            "give its format as 'lines'.",
            setting="format",
        )
    return "lines"


def _is_json(line: str) -> bool:
    return re.match(r'\s*\[?\s*\{\s*"[^"]+"\s*:', line) is not None


def _has_header(head: Sequence[str], names: Collection[str]) -> bool:
    """Whether a file of any name is a table. A text can be "output" too, so this asks for more."""
    found = find_header(head, names)
    if found is None:
        return False
    place, separator = found
    cells = [field_name(cell) for cell in _cells(head[place], separator)]
    if len(cells) < 2 or not all(re.fullmatch(r"[\w.:@]*", cell) for cell in cells):
        return False
    if set(ID) & set(cells):
        return True
    if separator != "\t":
        return not any(map(str.strip, head[:place])) and " " not in head[place].strip()
    above = any(_ID_AND_TAB.match(line) and len(line.split()) > 1 for line in head[:place])
    return not above and not re.search(r"\d", cells[0])


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip().strip('"') for cell in line.split(separator)]


def find_header(head: Sequence[str], names: Collection[str]) -> tuple[int, str] | None:
    """The header's place and separator. A title above it may be one of the names, too."""
    alone = None
    for place, line in enumerate(head):
        for separator in "\t,;|":
            cells = [field_name(cell) for cell in _cells(line, separator) if 0 < len(cell) < 200]
            if any(re.sub(r"_?\d+$", "", cell) in names or cell in names for cell in cells):
                if len(cells) > 1:
                    return place, separator
                alone = alone or (place, next((s for s in "\t;|" if s in line), ","))
    return alone


def quotes_are_text(lines: Sequence[str], row: str) -> bool:
    """Whether taking quotes for quoting would fail, or join lines that each match `row`."""
    text = "".join(lines)
    if '"' not in text:
        return False
    if not _QUOTED_OR_UNQUOTED_CELLS.fullmatch(text):
        return all(re.fullmatch(row, line.rstrip("\n")) for line in lines if line.strip())
    joined = []
    for cell in _WHOLE_QUOTED_CELL.finditer(text):
        if "\n" in cell[0]:
            start, end = text.rfind("\n", 0, cell.start()) + 1, text.find("\n", cell.end())
            joined += text[start : end if end >= 0 else None].split("\n")
        elif '""' in cell[0].strip('"'):
            return False  # only a program that quotes doubles them
    return bool(joined) and all(re.fullmatch(row, line) for line in joined if line.strip())


def is_quoted(path: Path, text: str) -> bool:
    """Whether a spreadsheet or a CSV library wrote these tab-separated lines.

    CodeXGLUE's files have no quoting, so it counts only where all the quotes in the file fit it
    and some of them were needed.
    """
    if '"' not in text or not _QUOTED_OR_PLAIN_CELLS.fullmatch(text):
        return False
    cells, rest = re.findall(_QUOTED_CELL, text), re.sub(_QUOTED_CELL, "_", text)
    needing_quotes = '["\t\n]' if "," in rest else '["\t\n,]'
    all_quoted = len(cells) >= max(2, len(re.findall(r"(?m)^.*\S", rest)))
    if all_quoted and not any(cell.startswith('"""') for cell in cells):
        return True
    if any(re.search(needing_quotes, cell.strip('"')) for cell in cells):
        return True
    if any(cell.startswith('"""') for cell in cells):
        raise EvalError(
            f"{path} has texts in triple quotes, which a spreadsheet may have added. If it did, "
            "add the header id<TAB>text. If they are part of the texts, give its format as 'tsv'.",
            setting="format",
        )
    return False
