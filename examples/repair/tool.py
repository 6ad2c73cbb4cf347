"""A very small repair tool: python tool.py operators|numbers BUGS > PREDICTIONS.

Each candidate changes one operator, or one number, of the buggy function.
"""

import argparse
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice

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
    strategies = {"operators": other_operators, "numbers": near_numbers}
    parser = argparse.ArgumentParser()
    parser.add_argument("strategy", choices=strategies)
    parser.add_argument("bugs", type=argparse.FileType(encoding="utf-8"))
    arguments = parser.parse_args()
    strategy = strategies[arguments.strategy]
    for line in arguments.bugs:
        bug = json.loads(line)
        candidates = islice(changes(bug["input"], strategy), CANDIDATES)
        outputs = [{"value": code} for code in candidates]
        # "complete" says that a list shorter than CANDIDATES is all that the tool has.
        print(json.dumps({"id": bug["id"], "outputs": outputs, "complete": True}))
