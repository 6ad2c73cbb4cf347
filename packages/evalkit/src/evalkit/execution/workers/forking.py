"""Runs each request's tests in a fork of itself. It needs only the standard library."""

# After a fork, each page of memory that pathlib touches has to be copied.
# ruff: noqa: PTH103, PTH106, PTH116, PTH120, PTH123, PTH208

import base64
import contextlib
import ctypes
import gc
import importlib
import json
import os
import random
import resource
import select
import shutil
import signal
import sys
import tempfile
import time
import traceback
from typing import Any, NoReturn

Request = dict[str, Any]

# Imported once, since most programs want some of them.
_WARM = "collections copy datetime hashlib heapq itertools math pathlib re statistics string"
_LARGEST_FILE, _LONGEST_REPORT, _MOST_PROCESSES = 64 * 2**20, 2**16, 512
_PR_SET_DUMPABLE = 4
_ALONE = os.getpid() == 1  # in a namespace of our own, all other processes are the candidate's
_SCRATCH = ("/tmp", "/dev/shm") if _ALONE else ()

small_pytest = importlib.import_module("small_pytest")


def main() -> None:
    for name in _WARM.split():
        importlib.import_module(name)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":  # keeps a candidate from our memory and our pipes
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    os.environ.pop("PWD", None)
    mounted = _left_in_scratch()
    gc.freeze()
    for line in sys.stdin.buffer:
        secret, *fields = line.split()
        answer = [sys.version]
        if fields:
            answer = _judge(json.loads(base64.b64decode(fields[0])))
            answer.append("clean" if _left_in_scratch() == mounted else "spoiled")
        encoded = (base64.b64encode(each.encode(errors="replace")) for each in answer)
        sys.stdout.buffer.write(b" ".join([secret, *encoded]) + b"\n")
        sys.stdout.buffer.flush()


def _left_in_scratch() -> object:
    try:
        return [(os.stat(folder).st_mode, sorted(os.listdir(folder))) for folder in _SCRATCH]
    except OSError:
        return None


def _judge(request: Request) -> list[str]:
    answer, killer = _fork(request)
    # The system too kills with this signal, when memory is short. A candidate would do it again.
    return _fork(request)[0] if killer == signal.SIGKILL else answer


def _fork(request: Request) -> tuple[list[str], int]:
    """The verdict, its message, the tests passed and the seconds; and any signal that ended it."""
    folder, secret = tempfile.mkdtemp(), os.urandom(16).hex().encode()
    reading, writing = os.pipe()
    if not (child := os.fork()):
        _as_child(request, folder, writing, secret)
    os.close(writing)
    said, ended = _listen(reading, child, secret, time.monotonic() + request["wall"])
    os.close(reading)
    for pid in (-1,) if _ALONE else (-child, child):
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)
    _, status, usage = os.wait4(child, 0)
    with contextlib.suppress(ChildProcessError):
        while _ALONE:
            os.wait()
    try:
        os.rmdir(folder)
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)

    seconds = usage.ru_utime + usage.ru_stime
    killer = os.WTERMSIG(status) if os.WIFSIGNALED(status) and not said else 0
    if killer in (signal.SIGPROF, signal.SIGXCPU) or seconds > request["seconds"]:
        return ["timeout", "", "0", str(seconds)], 0
    if said:
        return [*json.loads(said), str(seconds)], 0
    if not ended:
        return ["timeout", "wall", "0", str(seconds)], 0
    return ["fails", "The program ended before its tests did.", "0", str(seconds)], killer


def _listen(pipe: int, child: int, secret: bytes, deadline: float) -> tuple[bytes, bool]:
    """The child's report, and whether it ended in time. Its own children may hold the pipe."""
    heard, is_open = b"", True
    while time.monotonic() < deadline:
        if select.select([pipe] if is_open else [], [], [], 0.05 if is_open else 0.002)[0]:
            chunk = os.read(pipe, _LONGEST_REPORT)
            heard, is_open = (heard + chunk)[-2 * _LONGEST_REPORT :], bool(chunk)
            report, end, _ = heard.partition(secret)[2].partition(b"\n")
            if end:
                return report, True
        elif _has_ended(child) and not (is_open and select.select([pipe], [], [], 0)[0]):
            return b"", True
    return b"", False


def _has_ended(child: int) -> bool:
    if not hasattr(os, "waitid"):  # macOS before Python 3.13
        return os.system(f"ps -o stat= -p {child} | grep -q Z") == 0
    return bool(os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT))


def _as_child(request: Request, folder: str, pipe: int, secret: bytes) -> NoReturn:
    write, leave, dumps, own_pid = os.write, os._exit, json.dumps, os.getpid
    pid = own_pid()
    try:
        os.setsid()
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
        os.chdir(folder)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = folder
        limits = {
            resource.RLIMIT_AS: request["memory"],
            resource.RLIMIT_FSIZE: _LARGEST_FILE,
            resource.RLIMIT_CPU: int(request["seconds"]) + 2,
            resource.RLIMIT_CORE: 0,
            **({resource.RLIMIT_NPROC: _MOST_PROCESSES} if _ALONE else {}),
        }
        for kind, most in limits.items():
            with contextlib.suppress(ValueError, OSError):  # a lower one holds, or macOS has none
                resource.setrlimit(kind, (most, most))
        random.seed(0)
        signal.setitimer(signal.ITIMER_PROF, request["seconds"])
        verdict, message, passed = _test(request, folder)
        if own_pid() == pid:
            write(pipe, secret + dumps([verdict, message[:2000], str(passed)]).encode() + b"\n")
    finally:
        leave(0)


def _test(request: Request, folder: str) -> tuple[str, str, int]:
    files, path, is_script = request["files"], request["path"], request["runner"] == "script"
    try:
        for name in files.keys() - (request["run"] if is_script else ()):
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            with open(name, "w", encoding="utf-8") as file:
                file.write(files[name])
    except OSError as error:
        return "unjudged", f"The tests could not be written: {error}", 0
    try:
        program = compile(files[path], path, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return "uncompilable", "".join(traceback.format_exception_only(error)).strip(), 0
    sys.path.insert(0, folder)
    passed, test = 0, ""
    try:
        if is_script:
            names = sys.modules["program"] = type(sys)("program")
            codes = [program if n == path else compile(files[n], n, "exec") for n in request["run"]]
            for code in codes:
                exec(code, vars(names))
            return "plausible", "", 1
        for name in request["run"]:
            for test, call in small_pytest.collect(name, files[name]):  # noqa: B007
                passed += small_pytest.passes(call)
    except BaseException as error:
        return "fails", _explained(error, test, files, folder), passed
    return "plausible", "", passed


def _explained(error: BaseException, test: str, files: dict[str, str], folder: str) -> str:
    """The test's line, the line that raised, and the error."""
    lines = []
    for frame, number in traceback.walk_tb(error.__traceback__):
        name = frame.f_code.co_filename.removeprefix(folder + "/")
        if name in files and number:
            lines.append((name, number))
    shown = [
        f"{name}: {''.join(files[name].splitlines()[number - 1 : number]).strip()[:300]}"
        for name, number in dict.fromkeys(lines[-2:])
    ]
    said = f"{type(error).__name__}: {str(error)[:1000]}".removesuffix(": ")
    return "\n".join(filter(None, [test, *shown, said]))


if __name__ == "__main__":
    main()
