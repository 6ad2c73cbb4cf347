"""The examples in compressed blocks, which the page unpacks only when it needs them."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from se_cli.report.study.page.examples.gathering import TestSet
from se_cli.report.study.page.examples.systems import metrics, system
from se_cli.report.study.view import TaskView
from se_cli.study.analysis.results import Row

_EXAMPLES_IN_A_BLOCK = 50
_MOST_BYTES = 150_000_000  # of predictions; a page of more would open slowly


@dataclass(frozen=True)
class Packed:
    test_sets: list[dict[str, Any]] = field(default_factory=list)
    blocks: dict[str, str] = field(default_factory=dict)  # by the id of their element
    most_candidates: int | None = None


def pack(views: Sequence[TaskView]) -> Packed:
    packed = Packed(most_candidates=_most_candidates(views))
    for view in views:
        facts, known = view.outcome.evidence.task(view.task), metrics(view)
        by_test: dict[str, list[Row]] = {}
        for row in (row for row in view.rows if row.measures):
            by_test.setdefault(view.cell(row).test, []).append(row)
        for name, rows in by_test.items():
            key = f"examples-{len(packed.test_sets)}"
            test_set = TestSet(view, rows, packed.most_candidates)
            packed.blocks[f"{key}-index"] = _block([test_set.index()])
            for number, block in enumerate(_blocks(test_set.examples())):
                packed.blocks[f"{key}-{number}"] = block
            packed.test_sets.append(
                {
                    **facts.model_dump(exclude={"language"}),
                    "key": key,
                    "name": name,
                    "task": view.title,
                    "blockSize": _EXAMPLES_IN_A_BLOCK,
                    "metrics": known,
                    "systems": [system(view, row) for row in rows],
                }
            )
    return packed


def _most_candidates(views: Sequence[TaskView]) -> int | None:
    """How many candidates of each answer the page has room for, or None if all fit."""
    files = []
    for view in views:
        cells = (view.outcome.evidence.cells[i] for r in view.rows if r.measures for i in r.cells)
        for file in (view.outcome.root / cell.predictions for cell in cells if cell.predictions):
            with file.open("rb") as lines:
                width = max(len(json.loads(line).get("outputs", ())) for line in islice(lines, 20))
            files.append((file.stat().st_size, max(width, 1)))
    widest = max((width for _, width in files), default=1)
    most = widest
    while most > 1 and sum(size * min(most / width, 1) for size, width in files) > _MOST_BYTES:
        most -= 1
    return most if most < widest else None


def _blocks(examples: Iterator[object]) -> Iterator[str]:
    while some := list(islice(examples, _EXAMPLES_IN_A_BLOCK)):
        yield _block(some)


def _block(values: Iterable[object]) -> str:
    """JSON Lines in ASCII, which can hold any text. An example's near copies shrink together."""
    lines = "\n".join(json.dumps(value, separators=(",", ":")) for value in values)
    return b64encode(zlib.compress(lines.encode())).decode()
