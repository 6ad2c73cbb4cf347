"""Text to and from the LaTeX of BibTeX fields."""

import re
from functools import cache
from typing import Any

LIGATURE = re.compile(r"-(?=-)|'(?=')|[`!?](?=`)")  # TeX sets these pairs as one character
_SYMBOL = re.compile(
    r"[\u0370-\u03ff\u2190-\u22ff]"
)  # Greek and mathematics: pdfLaTeX needs macros
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    # BibTeX counts even escaped braces, so a lone \{ would break the file.
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
)


def from_latex(value: str) -> str:
    if "\\" not in value and not LIGATURE.search(value):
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


def to_latex(text: str) -> str:
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip().translate(_ESCAPES)
    if not _SYMBOL.search(text):
        return text
    from pylatexenc.latexencode import unicode_to_latex

    return _SYMBOL.sub(lambda s: unicode_to_latex(s[0], unknown_char_warning=False), text)
