"""The ways in which metrics cut text into tokens."""

import re

_SUMMARY = re.compile(r"\w+|\S")
_SUMMARY_WITHOUT_UNDERSCORE = re.compile(r"[^\W_]+|\S")
_CODE = re.compile(
    r"""
      <S2SV_\w+>                                        # a tag of the repair format
    | "(?:[^"\\\n]|\\.){0,4096}+" | '(?:[^'\\\n]|\\.){0,4096}+'
    | \.?\d(?:[eEpP][+-]|[\w.])* | [\w$]+
    | >>>=? | (?:<<|>>|\*\*|//)=? | \+\+ | -- | && | \|\| | -> | :: | \.\.\. | [-+*/%&|^<>=!]=
    | \S
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")


def summary_tokens(text: str) -> list[str]:
    return _SUMMARY.findall(text.lower())


def bleu_tokens(text: str) -> list[str]:
    """Summary tokens, with each underscore as a token of its own."""
    return _SUMMARY_WITHOUT_UNDERSCORE.findall(text.lower())


def code_tokens(text: str) -> list[str]:
    """Tokens of a C-like language, so that layout is ignored and `a ++` is not `a + +`."""
    return _CODE.findall(text)


def search_words(text: str) -> list[str]:
    """Lower-case words, with identifiers cut at underscores and capitals."""
    return [word.lower() for word in _WORD.findall(text)]
