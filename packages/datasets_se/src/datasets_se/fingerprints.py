"""When two examples count as the same: equal tokens on both sides, whatever the CWE tag."""

import re
from collections.abc import Iterable

from xxhash import xxh3_64_intdigest

from datasets_se.code.edits import split_tag
from datasets_se.examples import Row

# Spaces count inside a literal and between two words, and nowhere else. Operators fall into
# single characters, as tokenisers disagree on the likes of `>>`.
_TOKEN = re.compile(r"""\w+|<S2SV_\w+>|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|\S""")
_TAG_IN_PROMPT = re.compile(r" cwe id: ?\S+(?= context: |$)")


def input_tokens(row: Row) -> list[str]:
    text = split_tag(row["input"])[1]
    if text.startswith("buggy line: "):
        text = _TAG_IN_PROMPT.sub("", text, count=1)
    return _TOKEN.findall(text)


def target_tokens(row: Row) -> list[str]:
    target = row["target"]
    return _TOKEN.findall(target if isinstance(target, str) else str(int(target)))


def digest(tokens: Iterable[str]) -> int:
    return xxh3_64_intdigest("\0".join(tokens).encode(errors="surrogatepass"))


def fingerprint(row: Row) -> tuple[int, int]:
    return digest(input_tokens(row)), digest(target_tokens(row))


def leaked_ids(train: Iterable[Row], test: Iterable[Row]) -> frozenset[str]:
    """The ids of the test examples whose input and target both occur as one training example."""
    waiting: dict[int, dict[int, list[str]]] = {}
    for row in test:
        input, target = fingerprint(row)
        waiting.setdefault(target, {}).setdefault(input, []).append(row["id"])
    leaked: list[str] = []
    for row in train:
        # Targets are mostly short, and mostly rule a row out.
        if inputs := waiting.get(digest(target_tokens(row))):
            leaked += inputs.pop(digest(input_tokens(row)), [])
    return frozenset(leaked)
