"""A synthetic dataset: functions of Python's email package, beside a renamed copy or another."""

import ast
import email
import random
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from datasets_se import Source

BETWEEN = "\n# and\n"


def read(files: Mapping[str, Path]) -> Iterator[tuple[None, dict[str, Any]]]:
    chance = random.Random(0)
    for path in sorted(Path(email.__file__).parent.glob("*.py")):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        functions = [n for n in nodes if isinstance(n, ast.FunctionDef) and len(n.body) > 1]
        for function in functions if len(functions) > 1 else ():
            is_clone = chance.random() < 0.4
            other = chance.choice([each for each in functions if each is not function])
            pair = ast.unparse(function), _renamed(function if is_clone else other)
            example = {
                "id": f"{path.stem}:{function.lineno}",
                "input": BETWEEN.join(pair),
                "target": int(is_clone),
                "meta": {"file": path.name},
            }
            yield None, example  # t4se divides the examples, keeping each file in one split


def _renamed(function: ast.FunctionDef) -> str:
    copy, names = ast.parse(ast.unparse(function)), dict[str, str]()
    for node in ast.walk(copy):
        for field in ("id", "arg", "name"):
            if isinstance(name := getattr(node, field, None), str):
                setattr(node, field, names.setdefault(name, f"v{len(names)}"))
    return ast.unparse(copy)


SOURCE = Source(
    name="stdlib-clones",
    title="Functions of Python's email package, beside a renamed copy or another function",
    task="clone-detection",
    kind="classification",
    language="python",
    licence="PSF-2.0",
    citation="",
    reader=read,
    split_by="file",
    shares=(0.5, 0.1, 0.4),
    synthetic=True,
)
