"""QuixBugs and HumanEval-Java: a buggy file, a fixed file and a file of tests for each bug."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datasets_se.examples import Example
from datasets_se.sources.readers.upstream import Rows, Upstream
from datasets_se.sources.tested.bugs import around_the_change, source_of, tested
from datasets_se.sources.tested.failing import failing_tests

_QUIXBUGS_HELPERS = (
    "java_programs/Node.java",
    "java_programs/WeightedEdge.java",
    "java_testcases/junit/QuixFixOracleHelper.java",
)
# What its conftest.py sets when pytest is given no flags.
_QUIXBUGS_OPTIONS = "import pytest\n\npytest.use_correct = pytest.run_slow = False\n"


def humaneval_java(upstream: Upstream) -> Rows:
    for test in _tests(upstream, r"TEST_\w+\.java", "/src/test/java/humaneval$"):
        name, main = test.stem.removeprefix("TEST_"), test.parents[3] / "main/java/humaneval"
        tests = {
            "runner": "junit",
            "path": f"humaneval/buggy/{name}.java",
            "files": {f"humaneval/{test.name}": source_of(upstream, test)},
            "run": [f"humaneval.{test.stem}"],
            "level": 8,  # as in its pom.xml
        }
        buggy, fixed = (main / version / f"{name}.java" for version in ("buggy", "correct"))
        yield from _bug(upstream, buggy, fixed, test, tests)


def quixbugs_java(upstream: Upstream) -> Rows:
    for test in _tests(upstream, r"\w+_TEST\.java", "/java_testcases/junit$"):
        root, file = test.parents[2], f"{test.stem.removesuffix('_TEST')}.java"
        buggy, fixed = root / "java_programs" / file, root / "correct_java_programs" / file
        names = [f"java_testcases/junit/{test.name}", *_QUIXBUGS_HELPERS]
        tests = {
            "runner": "junit",
            "path": f"java_programs/{file}",
            "files": {name: source_of(upstream, root / name) for name in names},
            "run": [f"java_testcases.junit.{test.stem}"],
        }
        yield from _bug(upstream, buggy, fixed, test, tests)


def quixbugs_python(upstream: Upstream) -> Rows:
    for test in _tests(upstream, r"test_\w+\.py", "/python_testcases$"):
        root, name = test.parents[1], test.stem.removeprefix("test_")
        own = f"python_testcases/{test.name}"
        names = [own, "python_testcases/node.py"]
        if "load_testdata" in source_of(upstream, test):
            names = [own, "python_testcases/load_testdata.py", f"json_testcases/{name}.json"]
        files = {each: source_of(upstream, root / each) for each in names}
        tests = {
            "runner": "pytest",
            "path": f"python_programs/{name}.py",
            "files": {"conftest.py": _QUIXBUGS_OPTIONS, **files},
            "run": ["conftest.py", own],
        }
        buggy, fixed = (root / f"{v}python_programs/{name}.py" for v in ("", "correct_"))
        yield from _bug(upstream, buggy, fixed, test, tests)


def _tests(upstream: Upstream, name: str, folder: str) -> list[Path]:
    if not (found := upstream.nearest(upstream.find(name, folder=folder))):
        raise upstream.missing()
    return found


def _bug(
    upstream: Upstream, buggy: Path, fixed: Path, test: Path, tests: dict[str, Any]
) -> Iterator[tuple[str, Example]]:
    texts = [source_of(upstream, path) for path in (buggy, fixed)]
    if not (found := around_the_change(texts[0], texts[1], upstream.source.language)):
        upstream.writer.drop(buggy.stem, "the fix does not change exactly one function")
        return
    (before, function, after), repaired = found
    tests = {**tests, "before": before, "after": after}
    cases = tests["files"].get(f"json_testcases/{buggy.stem}.json", "")
    failing = failing_tests(function, source_of(upstream, test), upstream.source.language, cases)
    yield "test", tested(buggy.stem, function, repaired, tests, failing_tests=failing)
