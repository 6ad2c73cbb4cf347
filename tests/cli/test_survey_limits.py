"""The command in a process of its own: stopped, killed, out of disk, and past its limits."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import survey
from tests.survey.pdfs import write_endless, write_paper, write_scan

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and /proc")

DECISIONS = "paper,status\na,excluded\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_paper(tmp_path / "a.pdf")
    Path("decisions.csv").write_text(DECISIONS)


def start(*arguments, limits=""):
    caps = f"import resource as r; r.setrlimit(r.RLIMIT_AS, (2**31, 2**31)); {limits}"
    script = f"{caps}\nfrom se_cli.commands import main; main()"
    command = [sys.executable, "-c", script, "survey", "count", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def reader_of(name, parent):
    """The process id of the child that has this file open."""
    try:
        for children in Path(f"/proc/{parent}/task").glob("*/children"):
            for child in children.read_text().split():
                if any(fd.readlink().name == name for fd in Path(f"/proc/{child}/fd").iterdir()):
                    return child
    except OSError:
        return None


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


def test_ctrl_c_does_not_wait_for_a_slow_file():
    write_endless(Path("b.pdf"))
    with start(limits="import signal; signal.signal(2, signal.default_int_handler)") as process:
        reader = wait_for(lambda: reader_of("b.pdf", process.pid))
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=10)
    assert (process.returncode, has_ended(reader)) == (130, True)
    assert "Run the same command again" in err
    assert "Traceback" not in err


def test_an_interrupt_between_files_ends_the_reader():
    write_endless(Path("b.pdf"))
    readers = []

    def interrupt(*step):
        readers.append(wait_for(lambda: reader_of("b.pdf", os.getpid())))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as held:  # its traceback keeps the survey's frames alive
        survey.count(".", progress=interrupt)
    assert held.traceback
    assert has_ended(readers[0])


def test_a_kill_leaves_the_decisions_and_no_reader(se):
    write_endless(Path("b.pdf"))
    with start("--time-limit", "1", "--out", ".") as process:
        reader = wait_for(lambda: reader_of("b.pdf", process.pid))
        process.kill()
    wait_for(lambda: has_ended(reader))
    assert Path("decisions.csv").read_text() == DECISIONS
    assert se("survey", "count", "a.pdf", "--json").json["papers"][0]["status"] == "excluded"


def test_a_full_disk_leaves_the_decisions_and_the_last_results():
    Path("survey.html").write_text("the last page")
    with start("--out", ".", limits="r.setrlimit(r.RLIMIT_FSIZE, (6000, 6000))") as process:
        _, err = process.communicate(timeout=60)
    assert (process.returncode, "File too large" in err, "Traceback" in err) == (1, True, False)
    assert Path("decisions.csv").read_text() == DECISIONS
    assert Path("survey.html").read_text() == "the last page"
    assert not list(Path().glob(".*.partial"))


def test_limits_hold_under_a_cap_on_memory_and_time():
    with Path("large.pdf").open("wb") as file:
        file.truncate(10**10)
    write_scan(Path("long.pdf"), pages=2001)
    doubling = "".join(f"@string{{s{i + 1} = s{i} # s{i}}}\n" for i in range(60))
    nested = "{" * 100_000 + "B" + "}" * 100_000
    Path("a.bib").write_text(f"{doubling}@misc{{b, title = {nested}}}\n@misc{{c, title = {{C}}}}")
    with start("--all", limits="r.setrlimit(r.RLIMIT_CPU, (20, 20))") as process:
        out, err = process.communicate(timeout=60)
    assert "5 papers: 0 included, 3 excluded, 2 unreadable." in out
    for cause in ("over 200 MB", "over 2000 pages", "1,000,000 characters"):
        assert cause in err


def test_an_overlong_file_is_refused(se):
    with Path("large.bib").open("wb") as file:
        file.truncate(10**10)
    assert "over 200 MB" in se("survey", "count", "large.bib").err
