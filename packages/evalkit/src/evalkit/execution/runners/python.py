"""Python tests, each run in a fork of a warm interpreter."""

import importlib.metadata
import json
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy

from evalkit.errors import EvalError
from evalkit.execution.bugs import Bug
from evalkit.execution.confinement import Place
from evalkit.execution.outcomes import Outcome, wall_seconds
from evalkit.execution.runners.base import Context, Warm

_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}


class Python:
    """Our own interpreter with its standard library and NumPy, or the container's."""

    def __init__(self, context: Context, bugs: Sequence[Bug]) -> None:
        self._context, folder = context, context.new_folder()
        for name in ("forking.py", "small_pytest.py"):
            source = files("evalkit.execution.workers").joinpath(name)
            (folder / name).write_bytes(source.read_bytes())
        if context.confinement.wrapper:
            self._command, reads = ["python3", "-B", "-s"], []
        else:
            program, base = Path(sys.executable).resolve(), Path(sys.base_prefix).resolve()
            packages = [p.resolve() for p in Path(numpy.__file__).parent.parent.glob("numpy*")]
            for package in packages:
                (folder / package.name).symlink_to(package)
            libraries = [path for path in (base / "lib", base / "lib64") if path.is_dir()]
            self._command, reads = [str(program), "-B", "-S"], [program, *libraries, *packages]
        self._place = Place(folder, reads=reads, environment=_ENVIRONMENT)
        asked = [*self._command, "-c", "import sys; print(sys.version.split()[0])"]
        status, said = context.confinement.output(asked, self._place)
        if status:
            raise EvalError(f"Python does not start under {context.confinement.name}: {said}")
        self._version = f"Python {said.split()[-1]}"
        if reads:
            self._version += f", NumPy {importlib.metadata.version('numpy')}"

    def version(self, bug: Bug) -> str:
        return self._version

    def runner(self) -> "_Runner":
        worker = Warm(self._context, [*self._command, "forking.py"], self._place)
        return _Runner(worker, self._context.settings.memory_mb)


class _Runner:
    def __init__(self, worker: Warm, memory_mb: int) -> None:
        self._worker, self._memory_mb = worker, memory_mb

    def run(self, bug: Bug, text: str, seconds: float) -> Outcome:
        request = {
            "runner": bug.runner,
            "path": bug.path,
            "files": {**bug.files, bug.path: text},
            "run": bug.run,
            "seconds": seconds,
            "wall": wall_seconds(seconds),
            "memory": self._memory_mb * 2**20,
        }
        return self._worker.test([json.dumps(request)], seconds)

    def close(self) -> None:
        self._worker.close()
