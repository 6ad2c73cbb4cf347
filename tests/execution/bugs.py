"""One bug, a function that should add, for each runner."""

import shutil
from pathlib import Path

import pytest

import evalkit
from evalkit import EvalError, ExecutionSettings

QUICK = ExecutionSettings(min_seconds=0.5, memory_mb=256)


def bug(id, buggy, fixed, **tests):
    return {"id": id, "input": buggy, "target": fixed, "meta": {"tests": tests}}


def python(body):
    return "def add(a, b):\n" + "".join(f"    {line}\n" for line in body.splitlines())


def python_bug(id="add", buggy="return a - b", fixed="return a + b"):
    files = {"test.py": "assert add(2, 3) == 5\nassert add(0, 0) == 0\n"}
    tests = {"runner": "script", "path": "add.py", "files": files, "run": ["add.py", "test.py"]}
    return bug(id, python(buggy), python(fixed), **tests)


def java(body):
    return f"    static int add(int a, int b) throws Exception {{\n{body}\n    }}\n"


JAVA = bug(
    "add",
    java("return a - b;"),
    java("return a + b;"),
    runner="junit",
    path="sums/Sum.java",
    before="package sums;\n\npublic class Sum {\n    static int zero() { return 0; }\n",
    after="}\n",
    files={
        "sums/SumTest.java": """package sums;
        import static org.junit.Assert.assertEquals;
        public class SumTest {
            @org.junit.Test(timeout = 50)
            public void adds() throws Exception { assertEquals(5, Sum.add(2, 3)); }
            @org.junit.Test
            public void keepsZero() throws Exception { assertEquals(Sum.zero(), Sum.add(0, 0)); }
        }"""
    },
    run=["sums.SumTest"],
)


def predicted(candidates, id="add"):
    return {"id": id, "outputs": [{"value": each} for each in candidates]}


def judged(example, candidates, settings=QUICK, **options):
    """With one job, so that each candidate meets whatever the one before it left."""
    done = evalkit.execute([predicted(candidates)], [example], settings, jobs=1, **options)
    return done.predictions[0]["outputs"]


def verdicts(*arguments, **options):
    return [output["verdict"] for output in judged(*arguments, **options)]


def _refusal():
    try:
        evalkit.execution_toolchains([])
    except EvalError as error:
        return str(error)
    return ""


NO_CONFINEMENT = _refusal()
confined = pytest.mark.skipif(bool(NO_CONFINEMENT), reason=NO_CONFINEMENT)
with_java = pytest.mark.skipif(
    not (shutil.which("javac") and Path("/usr/share/java/junit4.jar").exists()),
    reason="needs a JDK and the system's JUnit 4",
)
