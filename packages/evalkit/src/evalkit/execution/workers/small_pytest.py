"""As much of pytest as benchmarks of single functions use. The real one takes a second to start.

A test that needs more fails on the fixed program too, which leaves its bug unjudged.
"""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

Test = Callable[..., object]


class _Skipped(BaseException):
    pass


def skip(reason: str = "") -> None:
    raise _Skipped(reason)


def _parametrize(names: str | Sequence[str], cases: Sequence[Any]) -> Callable[[Test], Test]:
    keys = names.replace(",", " ").split() if isinstance(names, str) else names
    rows = [dict(zip(keys, case if len(keys) > 1 else [case], strict=True)) for case in cases]

    def marked(test: Test) -> Test:
        vars(test).setdefault("cases", []).append(rows)
        return test

    return marked


mark = SimpleNamespace(parametrize=_parametrize)


class approx:
    def __init__(self, expected: float, rel: float | None = None, abs: float | None = None) -> None:
        relative = rel if rel is not None else 1e-6 if abs is None else 0
        self._expected = expected
        self._tolerance = max(relative * max(expected, -expected), 1e-12 if abs is None else abs)

    def __eq__(self, actual: Any) -> bool:
        return bool(actual == self._expected or abs(actual - self._expected) <= self._tolerance)


@contextmanager
def raises(expected: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except expected:
        return
    raise AssertionError(f"{expected.__name__} was not raised")


def collect(path: str, source: str) -> Iterator[tuple[str, Test]]:
    """Each test function's name and call, once for each of its cases."""
    sys.modules["pytest"] = sys.modules[__name__]
    sys.path.insert(0, str(Path(path).absolute().parent))
    names: dict[str, Any] = {"__name__": "tests", "__file__": str(Path(path).absolute())}
    exec(compile(source, path, "exec"), names)
    for name, test in list(names.items()):
        if name.startswith("Test"):
            raise NotImplementedError(f"{name}: only test functions are run, not classes")
        if name.startswith("test") and callable(test):
            for number, parts in enumerate(itertools.product(*getattr(test, "cases", ()))):
                arguments = {key: value for part in parts for key, value in part.items()}
                label = f"{name}[{number}] {arguments!r:.300}" if parts else name
                yield label, partial(test, **arguments)


def passes(test: Test) -> bool:
    """False for a test that is skipped. One that fails raises."""
    try:
        test()
    except _Skipped:
        return False
    return True
