"""The subtrees and data-flow edges of a text, from one parse."""

import re
import time
from dataclasses import dataclass
from importlib import import_module

import tree_sitter

from evalkit.errors import EvalError
from evalkit.metrics.codebleu.flow import Edge, Flow, NoFlowError, TooComplexError
from evalkit.metrics.codebleu.languages import Language

MAX_DEPTH = 1000  # tree-sitter prints a subtree by recursion in C
MAX_PARSED_LENGTH = 200_000
MAX_PRINTED_NODES = 2_000_000  # in all the subtrees that hold a syntax error
MAX_PARSING_SECONDS = 10

_ALWAYS_QUICK = 2000  # bytes
_CHUNK = 256


@dataclass(frozen=True, slots=True)
class Structure:
    subtrees: list[int]  # equal where the subtrees' S-expressions are
    edges: list[Edge]
    broken: bool = False
    too_complex: bool = False


def new_parser(language: Language) -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(import_module(language.grammar).language()))


def analyse(text: str, language: Language, parser: tree_sitter.Parser) -> Structure:
    if len(text) > MAX_PARSED_LENGTH:
        return _opaque(text)
    code = language.strip_comments(text.strip())
    if _too_many_open_angles(code):
        return _opaque(text)
    root = _parse(code, parser)
    nodes, level = [], [root]
    for _ in range(MAX_DEPTH):
        nodes += level
        level = [child for node in level for child in node.children if child.child_count]
        if not level:
            break
    else:
        return _opaque(text)
    if root.has_error and sum(n.descendant_count for n in nodes if n.has_error) > MAX_PRINTED_NODES:
        return _opaque(text)
    subtrees = _shapes(nodes)
    flow = Flow(code, language.rules, language.walked_first)
    try:
        flow.walk(root)
    except (NoFlowError, TooComplexError) as stop:
        return Structure(subtrees, [], root.has_error, isinstance(stop, TooComplexError))
    return Structure(subtrees, flow.edges(), root.has_error)


def _parse(code: str, parser: tree_sitter.Parser) -> tree_sitter.Node:
    """Recovering from thousands of errors can take hours. A clock may refuse, but never score."""
    source = code.encode(errors="replace")
    if len(source) <= _ALWAYS_QUICK:
        return parser.parse(source).root_node
    deadline = time.thread_time() + MAX_PARSING_SECONDS

    def read(start: int, _: object) -> bytes:
        return source[start : start + _CHUNK] if time.thread_time() < deadline else b""

    root = parser.parse(read).root_node
    if time.thread_time() >= deadline:
        raise EvalError(
            f"The code that begins {code[:60]!r} takes over {MAX_PARSING_SECONDS} seconds to "
            "parse, the limit for CodeBLEU. Shorten it, or use another metric."
        )
    return root


def _too_many_open_angles(code: str) -> bool:
    """Each `<` may open a generic type, and the parser's memory grows with their square."""
    if code.count("<") <= MAX_DEPTH:
        return False
    depth = 0
    for mark in re.findall("[<>;]", code):
        depth = {"<": depth + 1, ">": max(depth - 1, 0), ";": 0}[mark]
        if depth > MAX_DEPTH:
            return True
    return False


def _shapes(nodes: list[tree_sitter.Node]) -> list[int]:
    """Hash what each node's S-expression would show. `nodes` has parents before their children.

    Building on the children's hashes is linear, where printing every subtree is quadratic.
    """
    shapes: dict[int, int] = {}
    for node in reversed(nodes):
        if node.has_error or not node.is_named:
            # Only the printed form shows every token that error recovery made up.
            shapes[node.id] = hash(str(node))
            continue
        shown: list[str | int | None] = [node.type]
        for i, child in enumerate(node.children):
            if child.is_named:
                shown += node.field_name_for_child(i), shapes.get(child.id) or hash((child.type,))
        shapes[node.id] = hash(tuple(shown))
    return list(shapes.values())


def _opaque(text: str) -> Structure:
    """One subtree, which matches only the same tokens."""
    return Structure([hash(tuple(text.split()))], [], too_complex=True)
