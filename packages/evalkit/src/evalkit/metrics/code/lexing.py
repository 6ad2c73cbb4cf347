"""The tokens by which code is compared: no layout and no comments, but Python's indentation.

Patterns do this where a parser cannot: on fragments, on edits, and on C with unexpanded macros.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

_TAG, _BLANK, _EDIT = "<S2SV_", "<S2SV_blank>", "<S2SV_ModStart>"
# Models' tokenizers put spaces round this tag, which stands for a blank within a literal.
_SPACED_BLANK = re.compile(rf" ?{_BLANK}(?: (?!{_BLANK}))?")
_OPERATORS = r"\.\.\.|<<=?|->|[-+*/%&|^<>=!]="
_C_OPERATORS = rf"\+\+|--|&&|\|\||::|{_OPERATORS}"
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

_PYTHON_BLOCK = re.compile(
    r"^[ \t]*(?:(?:async )?def \w+ ?\("
    r"|(?:class|if|elif|else|for|while|try|except|with)\b.*:[ \t\r]*(?:#.*)?$)",
    re.MULTILINE,
)
_QUOTED = re.compile(r"""("{3}|'{3})(?s:.*?)\1|"[^"\n]*+"|'[^'\n]*+'""")
_C_LINE = re.compile(r"^[^#\n]*(?:;|\) *\{)[ \t\r]*$", re.MULTILINE)
_C_STATEMENT = re.compile(r";|\)\s*\{")


@dataclass(frozen=True)
class Lexer:
    operators: str
    line_comment: str | None
    block_comments: bool = True
    indentation: bool = False
    tagged: bool = False

    def tokens(self, code: str) -> list[str]:
        matches = _pattern(self).finditer(_SPACED_BLANK.sub(" ", code) if _BLANK in code else code)
        if self.indentation:
            return list(_with_indentation(matches))
        return [match[0] for match in matches if not match.lastgroup]

    def any_equal(self, candidates: Iterable[str], reference: str) -> bool:
        characters = _characters(reference)
        for code in candidates:
            # Without comments, equal tokens imply equal characters, which is much quicker to test.
            possible = self._may_skip(reference) or self._may_skip(code)
            if (possible or _characters(code) == characters) and (
                code == reference or self.tokens(code) == self.tokens(reference)
            ):
                return True
        return False

    def _may_skip(self, code: str) -> bool:
        return any(mark in code for mark in (self.line_comment or "/*", "/*", "\\\n", "\\\r"))


_LEXERS = {
    "c": Lexer(rf">>=?|{_C_OPERATORS}", "//"),
    # `>>` also closes two generic types, where it may be written `> >`.
    "java": Lexer(_C_OPERATORS, "//"),
    "python": Lexer(
        rf"(?:>>|\*\*|//)=?|[:@]=|{_OPERATORS}", "#", block_comments=False, indentation=True
    ),
}


def known_language(language: str | None) -> str | None:
    name = (language or "").strip().lower()
    return name if name in _LEXERS else None


def lexer_for(reference: str, language: str | None) -> Lexer:
    """The rules for a reference and its candidates. Only the reference decides them."""
    name = known_language(language) or _recognise(reference)
    if name is None:
        # Here `//` could be a division, a `#` in the reference a part of its text, and one in an
        # edit a directive of C.
        is_text = "#" in reference or _EDIT in reference
        lexer = replace(_LEXERS["java"], line_comment=None if is_text else "#")
    else:
        lexer = _LEXERS[name]
    if _TAG in reference:
        lexer = replace(lexer, tagged=True)
    if "\n" in reference.strip():
        return lexer
    if lexer.indentation:
        lexer = replace(lexer, indentation=False)
    return replace(lexer, line_comment=None) if _hides_code(reference, lexer) else lexer


def _recognise(code: str) -> str | None:
    bare = _QUOTED.sub("_", code)
    if _PYTHON_BLOCK.search(bare) and not _C_LINE.search(bare):
        return "python"
    return "java" if _C_STATEMENT.search(bare) else None


def _hides_code(line: str, lexer: Lexer) -> bool:
    """In code flattened to one line, nothing shows where a line comment ended."""
    if not lexer.line_comment or lexer.line_comment not in line:
        return False
    for match in _pattern(lexer).finditer(line):
        if match.lastgroup and match[0].startswith(lexer.line_comment):
            if lexer.line_comment == "#":
                return not line[: match.start()].strip() or bool(_PYTHON_BLOCK.match(line))
            return bool(re.search(f"[;{{}}]|{_TAG}", line[match.start() :]))
    return False


def _characters(code: str) -> str:
    return "".join(code.replace(_BLANK, "").split())


@cache
def _pattern(lexer: Lexer) -> re.Pattern[str]:
    skipped = [r"\\\r?\n"]
    if lexer.line_comment:
        skipped.append(rf"{lexer.line_comment}(?:(?!{_TAG})[^\n])*+")
    if lexer.block_comments:
        skipped.append(r"/\*.*?\*/")
    # The tagged format doubles each backslash.
    escape = r"\\\\\\?.|\\." if lexer.tagged else r"\\."
    literals = [rf"{q * 3}(?:[^{q}\\]|\\.|{q}(?!{q}{q}))*+{q * 3}" for q in "\"'"]
    literals += [rf"{q}(?:[^{q}\\\n]|{escape})*+{q}" for q in "\"'"] + ["`[^`]*+`"]
    unclosed_comment = r"/\*.*|" if lexer.block_comments else ""
    return re.compile(
        rf"(?P<skipped>{'|'.join(skipped)})|{_TAG}\w+>|{'|'.join(literals)}"
        rf"|\.?\d(?:[eEpP][+-]|[\w.])*+|[\w$]++|{unclosed_comment}{lexer.operators}|\\[\"']|\S",
        re.DOTALL,
    )


def _with_indentation(matches: Iterable[re.Match[str]]) -> Iterator[str]:
    """Puts before each further statement a line break and its depth below the first one."""
    widths: list[int] = []
    depth = brackets = end = 0
    line_start: int | None = 0
    for match in matches:
        if (last_break := match.string.rfind("\n", end, match.start())) >= 0 and brackets <= 0:
            line_start = last_break + 1
        end = match.end()
        if match.lastgroup:
            continue
        if line_start is not None:
            width = len(match.string[line_start : match.start()].expandtabs())
            is_first = not widths
            if is_first or width > widths[-1]:
                widths.append(width)
            while len(widths) > 1 and width < widths[-1]:
                widths.pop()
            if width < widths[0]:  # a fragment may begin deeper than it ends
                widths[0], depth = width, depth - 1
            if not is_first:
                yield f"\n{depth + len(widths) - 1}{'' if width == widths[-1] else '?'}"
            line_start, brackets = None, 0
        brackets += _DEPTH.get(match[0], 0)
        yield match[0].replace("\r\n", "\n")
