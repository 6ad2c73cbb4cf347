"""A system that calls two functions clones if they share enough of their tokens."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from clones.data import BETWEEN
from datasets_se import lex
from se_cli.pipeline import Request, System


def shared_tokens(threshold: float = 0.5) -> System:
    def predict(request: Request) -> Iterator[dict[str, Any]]:
        for example in request.examples:
            a, b = (Counter(lex(code, "python")) for code in example["input"].split(BETWEEN))
            share = (a & b).total() / (a | b).total()
            yield {"id": example["id"], "outputs": [{"value": int(share >= threshold)}]}

    return System("shared-tokens", predict, reads=())
