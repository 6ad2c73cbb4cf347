"""The record that describes a programming language, and patterns that languages share."""

from dataclasses import dataclass
from typing import Literal

QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
TEXT_BLOCK = r'"""(?:[^"\\]|\\.|"(?!""))*+"""'
SLASH_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"


@dataclass(frozen=True, kw_only=True)
class Language:
    name: str
    suffixes: tuple[str, ...]

    # Regular expressions for the lexer. Any other sign is a token by itself.
    comment: str
    string: str
    operators: str
    keywords: str
    """With spaces between them. Abstraction leaves these names alone."""
    comment_starts: tuple[str, ...]
    """How a line of a comment begins, where a patch shows that line alone."""

    grammar: str
    """The module of its tree-sitter grammar."""
    functions: str
    """A tree-sitter query that captures each function."""
    bug_sites: str
    """A query for the places where a bug can be seeded.

    A capture named `swap` is exchanged for its opposite. Any other is removed, and names the kind.
    """
    documentation: Literal["docstring", "javadoc", "comments"]
    """A string that opens the body, one `/**` comment above, or all the comments just above."""

    is_indented: bool = False
    """Blocks are told by indentation, and statements end with their lines."""
    declares_types: bool = True
    """A name that stands just before another name is a type."""
    has_macros: bool = False
    """Working code may fail to parse, so a syntax error is no reason to drop a function."""
