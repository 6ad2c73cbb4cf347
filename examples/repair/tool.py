"""A very small repair tool: python tool.py operators|numbers BUGS > PREDICTIONS.

Each candidate changes one operator, or one number, of the buggy function.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

CANDIDATES = 5
FAMILIES = (["<", "<=", ">", ">="], ["==", "!="], ["+", "-", "*"], ["/", "//"], ["and", "or"])


def other_operators(word: str) -> list[str]:
    return [other for family in FAMILIES if word in family for other in family if other != word]


def near_numbers(word: str) -> list[str]:
    return [str(int(word) - 1), str(int(word) + 1)] if word.isdecimal() else []


def changes(code: str, replacements: Callable[[str], list[str]]) -> Iterator[str]:
    for word in re.finditer(r"\w+|[<>=!+*/-]+", code):
        for other in replacements(word[0]):
            yield code[: word.start()] + other + code[word.end() :]


if __name__ == "__main__":
    strategy = {"operators": other_operators, "numbers": near_numbers}[sys.argv[1]]
    for line in Path(sys.argv[2]).read_text(encoding="utf-8").splitlines():
        bug = json.loads(line)
        candidates = islice(changes(bug["input"], strategy), CANDIDATES)
        outputs = [{"value": code} for code in candidates]
        # "complete" says that a list shorter than CANDIDATES is all that the tool has.
        print(json.dumps({"id": bug["id"], "outputs": outputs, "complete": True}))
