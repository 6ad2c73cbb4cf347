"""BibTeX's syntax, in and out."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from survey.papers import Paper
from survey.reading.records import Record
from survey.reading.textfiles import MAX_LINE_LENGTH

OUTPUT_MARK = "% The included papers of a t4se survey."
_MAX_NESTING = 50
_MAX_PARTS = 100
_BARE_WORD = re.compile(r"[^\s#{}\",=]+")
_LIGATURE = re.compile(r"-(?=-)|'(?=')|[`!?](?=`)")  # TeX sets these pairs as one character
_SYMBOL = re.compile(
    r"[\u0370-\u03ff\u2190-\u22ff]"
)  # Greek and mathematics: pdfLaTeX needs macros
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    # BibTeX counts even escaped braces, so a lone \{ would break the file.
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
)


def parse(text: str, verbatim: Collection[str]) -> Iterator[tuple[int, dict[str, str] | str]]:
    """Each entry's line, with its fields as plain text or with what is wrong with it."""
    from bibtexparser import entrypoint, model

    # Failures are reported with their lines below; the library would also log them.
    logging.getLogger("bibtexparser").addHandler(logging.NullHandler())
    strings: dict[str, str] = {}
    for found in entrypoint.parse_string(text, parse_stack=[]).blocks:
        line = (found.start_line or 0) + 1
        # A repeated key or field spoils a bibliography for LaTeX, but the entry is still a paper.
        block: Any = getattr(found, "ignore_error_block", None) or found
        try:
            if isinstance(block, model.String):
                strings[block.key.lower()] = _value(block.value, strings)
            elif isinstance(block, model.Entry):
                yield line, _fields(block, strings, verbatim)
            elif isinstance(block, model.ParsingFailedBlock):
                yield line, "its braces, quotes or commas do not balance"
        except ValueError as error:
            yield line, str(error)


def _fields(entry: Any, strings: Mapping[str, str], verbatim: Collection[str]) -> dict[str, str]:
    fields = {}
    for item in entry.fields:
        if not item.key.split():
            raise ValueError("a field has no name")
        name, value = item.key.lower().split()[-1], _value(item.value, strings)
        if name == "author":
            value = re.sub(r"\s+and\s+", ";", value)
        fields[name] = value.replace("\\_", "_") if name in verbatim else _from_latex(value)
    return {**fields, "entry_type": entry.entry_type, "id": entry.key}


def _value(raw: str, strings: Mapping[str, str]) -> str:
    """Join a value's parts: {text}, "text", numbers and @string names, with # between them."""
    parts, rest = [], raw.strip()
    while rest:
        if word := _BARE_WORD.match(rest):
            part, end = strings.get(word[0].lower(), word[0]), word.end()
        else:
            end = _closing(rest)
            part = rest[1 : end - 1]
        parts.append(part)
        # Each @string could otherwise double the one before it.
        if len(parts) > _MAX_PARTS or sum(map(len, parts)) > MAX_LINE_LENGTH:
            raise ValueError(
                f"a field has over {_MAX_PARTS} parts or {MAX_LINE_LENGTH:,} characters"
            )
        rest = rest[end:].strip()
        if rest and not rest.startswith(("#", "%")):
            raise ValueError(f"a comma is missing before '{rest.split()[0][:30]}'")
        rest = rest[1:].strip() if rest.startswith("#") else ""
    return "".join(parts)


def _closing(text: str) -> int:
    depth = 0
    for mark in re.finditer(r'(?<!\\)[{}"]', text):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth > _MAX_NESTING:
            raise ValueError(f"its braces nest more than {_MAX_NESTING} deep")
        if depth == 0 and mark.start() and mark[0] == ("}" if text[0] == "{" else '"'):
            return mark.end()
    raise ValueError("its braces or quotes do not balance")


def _from_latex(value: str) -> str:
    if "\\" not in value and not _LIGATURE.search(value):
        return value.replace("{", "").replace("}", "")
    # Exporters leave these bare, and as LaTeX a bare % would drop the rest of an abstract.
    value = re.sub(r"(?<!\\)[%&#]", r"\\\g<0>", value)
    try:
        return str(_decoder().latex_to_text(value))
    except (IndexError, KeyError, AttributeError, TypeError, RecursionError):
        # pylatexenc fails so on a macro without its arguments; the words are what we need.
        return re.sub(r"[\\{}]", "", value)


@cache
def _decoder() -> Any:
    from pylatexenc import latex2text

    symbols = {
        **{"textbraceleft": "{", "textbraceright": "}", "textbackslash": "\\"},
        **{"textasciitilde": "~", "textasciicircum": "^", "LaTeX": "LaTeX", "TeX": "TeX"},
    }
    macros = [latex2text.MacroTextSpec(name, text) for name, text in symbols.items()]
    fonts = ("texttt", "textsf", "textup", "textmd", "mbox")  # their text would be dropped
    macros += [latex2text.MacroTextSpec(name, discard=False) for name in fonts]
    context = latex2text.get_default_latex_context_db()
    context.add_context_category("survey", macros=macros, prepend=True)
    return latex2text.LatexNodes2Text(latex_context=context)


def _to_latex(text: str) -> str:
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip().translate(_ESCAPES)
    if not _SYMBOL.search(text):
        return text
    from pylatexenc.latexencode import unicode_to_latex

    return _SYMBOL.sub(lambda s: unicode_to_latex(s[0], unknown_char_warning=False), text)


def to_bibtex(papers: Iterable[Paper]) -> str:
    """The papers as a BibTeX file. A survey of the folder that holds it passes it over."""
    records = [
        Record(
            source="",
            key=paper.citation.get("key") or paper.id,
            title=paper.title,
            authors=paper.authors,
            year=paper.year,
            container=paper.citation.get("container") or paper.venue or "",
            doi=paper.doi,
            abstract=paper.abstract,
            type=paper.citation.get("type", "misc"),
            details=paper.citation,
        )
        for paper in papers
    ]
    return f"{OUTPUT_MARK}\n\n{write_records(records)}"


def write_records(records: Iterable[Record]) -> str:
    entries, taken = [], set()
    for record in records:
        key = stem = re.sub(r"[^\w:./-]+", "-", record.key, flags=re.ASCII).strip("-") or "paper"
        copies = 1
        while key.lower() in taken:
            copies += 1
            key = f"{stem}-{copies}"
        taken.add(key.lower())
        container = {"article": "journal", "misc": "howpublished"}.get(record.type, "booktitle")
        texts = {
            "author": " and ".join(record.authors),
            "title": record.title,
            container: record.container,
            "year": str(record.year or ""),
            **{n: record.details.get(n, "") for n in ("volume", "number", "pages", "publisher")},
            "abstract": record.abstract,
        }
        fields = {name: _to_latex(text) for name, text in texts.items()}
        for name in ("title", "abstract"):
            fields[name] = _LIGATURE.sub(r"\g<0>{}", fields[name])
        fields["title"] = f"{{{fields['title']}}}"  # keeps the capitals of names
        links = {"doi": record.doi or "", "url": record.details.get("url", "")}
        fields |= {name: re.sub(r"[\s{}\\]", "", link) for name, link in links.items()}
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        entries.append(f"@{record.type}{{{key},\n{lines}}}\n")
    return "\n".join(entries)
