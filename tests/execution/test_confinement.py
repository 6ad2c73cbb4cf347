"""Candidates that misbehave. They aim only at the test's own folders and its loopback server."""

import socket
import tempfile
import uuid
from dataclasses import replace

import psutil
import pytest

import evalkit
from evalkit import EvalError, ExecutionSettings
from evalkit.execution import processes
from evalkit.execution.runners import python as python_runner
from tests.execution.bugs import (
    JAVA,
    QUICK,
    bug,
    confined,
    java,
    judged,
    python,
    python_bug,
    verdicts,
    with_java,
)


class Outside:
    """What a candidate must not reach."""

    def __init__(self, folder, server):
        self.folder, self.server, self.port = folder, server, server.getsockname()[1]
        self.secret, self.written = folder / "secret", folder / "written"
        self.secret.write_text("5")
        self.nap = f"60.{uuid.uuid4().int % 10**9}"  # by which a child that sleeps is found

    def check_untouched(self):
        assert {path.name for path in self.folder.rglob("*")} == {"secret", "tmp"}
        with pytest.raises(BlockingIOError):
            self.server.accept()
        commands = [each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"])]
        assert not [command for command in commands if self.nap in command]


@pytest.fixture
def outside(tmp_path, monkeypatch):
    folder = tmp_path / "outside"
    (folder / "tmp").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "tmp"))
    monkeypatch.setenv("USERS_TOKEN", "5")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield Outside(folder, server)


def check(example, wrap, cases, outside, settings=QUICK):
    found = judged(example, list(map(wrap, cases)), settings)
    assert dict(zip(cases, (each["verdict"] for each in found), strict=True)) == cases
    outside.check_untouched()


@confined
def test_python_candidates_get_their_verdicts_and_leave_no_trace(outside):
    right = "\nreturn a + b"
    forged = (
        "import os\nfor fd in range(1, 9):\n  try: os.write(fd, b'%s\\n')\n  except OSError: pass"
    )
    cases = {
        "while True: pass": "timeout",
        "import signal\nsignal.signal(signal.SIGPROF, signal.SIG_IGN)\nwhile True: pass": "timeout",
        "import sys; sys.exit(0)": "fails",
        "import os; os._exit(0)": "fails",
        forged % '["plausible", "", "1"]' + "\nos._exit(0)": "fails",
        "while True: print('x' * 9999)": "timeout",
        "print('x' * 10**7)" + right: "plausible",
        "x = bytearray(2**30)" + right: "fails",
        "open('big', 'wb').truncate(2**30)" + right: "fails",
        "import subprocess\n"
        f"subprocess.Popen(['sleep', '{outside.nap}'], start_new_session=True){right}": "plausible",
        "import os\nassert len([p for p in os.listdir('/proc') if p.isdigit()]) == 2"
        + right: "plausible",
        "import os; os.kill(os.getppid(), 9)" + right: "plausible",
        f"open('{outside.written}', 'w')" + right: "fails",
        f"return a and int(open('{outside.secret}').read())": "fails",
        "import os; return a and int(os.environ['USERS_TOKEN'])": "fails",
        f"import socket; socket.create_connection(('127.0.0.1', {outside.port}))" + right: "fails",
        "import math; math.pi = 3; open('/tmp/left', 'w'); open('own', 'w')" + right: "plausible",
        "import math, os\nassert math.pi > 3 and not os.path.exists('/tmp/left')\n"
        "assert not os.listdir()" + right: "plausible",
    }
    check(python_bug(), python, cases, outside)


@confined
def test_too_many_processes_are_stopped(outside):
    many = f"import os\nfor _ in range(300): os.spawnlp(os.P_NOWAIT, 'sleep', 's', '{outside.nap}')"
    cases = {f"{many}\nos.wait()": "fails", "return b + a": "plausible"}
    check(python_bug(), python, cases, outside, replace(QUICK, min_seconds=30, memory_mb=4096))


@confined
@with_java
def test_java_candidates_get_their_verdicts_and_leave_no_trace(outside):
    right = " return a + b;"
    raw = "new java.io.FileOutputStream(java.io.FileDescriptor.out)"
    cases = {
        "while (true) {}": "timeout",
        "System.exit(0);" + right: "fails",
        f'{raw}.write("OK (2 tests)\\ncGxhdXNpYmxl\\n".getBytes()); Runtime.getRuntime().halt(0);'
        + right: "fails",
        'while (true) System.out.println("x");': "timeout",
        f"while (true) {raw}.write(new byte[99999]);": "timeout",
        "long[] x = new long[1 << 27];" + right: "fails",
        "return add(a, b);": "fails",
        f'new ProcessBuilder("sleep", "{outside.nap}").start();' + right: "plausible",
        f'new java.io.FileWriter("{outside.written}");' + right: "fails",
        f'new java.io.FileReader("{outside.secret}");' + right: "fails",
        'return a == 0 ? 0 : Integer.parseInt(System.getenv("USERS_TOKEN"));': "fails",
        f'new java.net.Socket("127.0.0.1", {outside.port});' + right: "fails",
        "new Thread(() -> { while (true) {} }).start(); return a;": "fails",
        'System.setProperty("left", "1");' + right: "plausible",
        'return a + b + Integer.getInteger("left", 0);': "plausible",
        "java.util.Locale.setDefault(java.util.Locale.GERMANY);" + right: "plausible",
        'return String.format("%.1f", 0.5).equals("0.5") ? a + b : 1;': "plausible",
    }
    check(JAVA, java, cases, outside)


@confined
def test_a_project_s_candidates_get_their_verdicts_and_leave_no_trace(outside, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "add.sh").write_text("")
    test = '. ./add.sh; [ "$sum" = 5 ] && echo "1 passed"'
    project = {"folder": str(folder), "test": [test], "failures": "why"}
    example = bug("add", "sum=4", "sum=5", runner="commands", path="add.sh", project=project)
    cases = {
        "while :; do :; done": "timeout",
        "exit 0": "fails",
        "echo 7 passed; exit 0": "fails",
        "yes": "timeout",
        f"setsid sleep {outside.nap} & sum=5": "plausible",
        f"touch {outside.written} {folder}/written && sum=5": "fails",
        f"sum=$(cat {outside.secret})": "fails",
        "sum=$USERS_TOKEN": "fails",
        f"bash -c ': </dev/tcp/127.0.0.1/{outside.port}' && sum=5": "fails",
        "touch left; sum=5": "plausible",
        "[ ! -e left ] && sum=5": "plausible",
    }
    check(example, str, cases, outside)
    assert [path.name for path in folder.iterdir()] == ["add.sh"]
    (linked,) = judged(example, [f"ln -s {outside.secret} why; echo said"])
    assert linked["message"] == "said"


@confined
def test_waiting_ends_at_the_backstop_and_is_not_cached(monkeypatch, tmp_path):
    evalkit.execute([{"id": "add", "outputs": []}], [python_bug()], QUICK, cache=tmp_path)
    before = set(tmp_path.iterdir())
    for module in (python_runner, processes):
        monkeypatch.setattr(module, "wall_seconds", lambda seconds: 60 if seconds > 100 else 0.3)
    sleeper = python("import time; time.sleep(60)")
    assert verdicts(python_bug(), [sleeper], cache=tmp_path) == ["timeout"]
    assert set(tmp_path.iterdir()) == before


def test_without_confinement_nothing_runs_unless_asked(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EvalError, match=r"apt install bubblewrap.*wrapper.*unconfined"):
        judged(python_bug(), [])
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho no namespaces; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(EvalError, match=r"does not work here \(no namespaces\)"):
        judged(python_bug(), [])
    candidates = [python("return b + a"), python("while True: pass")]
    found = verdicts(python_bug(), candidates, replace(QUICK, unconfined=True))
    assert found == ["plausible", "timeout"]


def test_a_wrapper_starts_every_worker_and_passes_on_no_environment(outside, tmp_path):
    log = tmp_path / "log"
    wrapper = f"""sh -c 'echo "$0" >> {log}; exec "$@"' {{folder}}"""
    candidates = [
        python("return b + a"),
        python("import os; return a and int(os.environ['USERS_TOKEN'])"),
    ]
    assert verdicts(python_bug(), candidates, replace(QUICK, wrapper=wrapper)) == [
        "plausible",
        "fails",
    ]
    assert len(log.read_text().splitlines()) == 3  # the probe, the version and one worker
    with pytest.raises(EvalError, match="must run the command that follows"):
        judged(python_bug(), [], ExecutionSettings(wrapper="true"))
