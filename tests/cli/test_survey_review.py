"""`se survey review`, in a real browser."""

import json
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from playwright.sync_api import expect

import survey
from se_cli.report.survey.server import ReviewServer
from tests.browser import browser_fixture, overflows, page_fixture  # noqa: F401

EXAMPLE = Path(__file__).parents[2] / "examples" / "survey" / "papers"
RECORDS = """id,title,abstract
a,Program Repair with CodeT5 <img src=x>,We fine-tune CodeT5 to fix bugs.
b,Code Search,Others use T5. CodeBERT is a model.
c,Interviews with Owl Keepers,We ask about owls.
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    Path("a.csv").write_text(RECORDS)


@contextmanager
def command(*arguments):
    """The command in a process of its own, which is killed at the end."""
    script = "from se_cli.commands import main; main()"
    call = [sys.executable, "-c", script, "survey", "review", "a.csv", "--json", *arguments]
    with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield json.loads("".join(process.stdout.readline() for _ in range(4)))["url"]
        finally:
            process.kill()


@contextmanager
def served(reviewer, path="a.csv"):
    review = survey.Review(survey.count(path), reviewer, f"decisions-{reviewer}.csv")
    with ReviewServer(review) as server:
        threading.Thread(target=server.serve, daemon=True).start()
        try:
            yield server.url
        finally:
            server.stop()


def shows(page, title):
    expect(page.locator("#view h2")).to_contain_text(title)


def press(page, title, *keys):
    shows(page, title)
    for key in keys:
        page.keyboard.press(key)


def counted(se):
    return {p["id"]: p for p in se("survey", "count", "a.csv", "--json").json["papers"]}


def test_two_reviewers_work_blind_and_resolve_their_conflict(page, se):
    with served("ann") as url:
        page.goto(url)
        press(page, "Program Repair with CodeT5 <img src=x>", "i")
        press(page, "Code Search", "i")
        press(page, "Owl Keepers", "e", "1")
        expect(page.locator("#tabs")).to_contain_text("Decided 3")
    with command("--reviewer", "Bo") as url:
        page.goto(url)
        expect(page.locator("#progress")).to_contain_text("Decided: 0 of 3")
        press(page, "Program Repair", "i")
        press(page, "Code Search", "e", *"no trial", "Enter")
        press(page, "Owl Keepers", "e", "Enter")
        shows(page, "The review is complete")
    page.keyboard.press("u")
    expect(page.locator("#message")).to_contain_text("Not saved")

    files = ["decisions-ann.csv", "decisions-bo.csv"]
    found = se("survey", "agreement", *files, "--json").json
    assert (found["kappa"], [c["paper"] for c in found["conflicts"]]) == (pytest.approx(0.4), ["b"])
    assert counted(se)["b"]["status"] == "undecided"
    with command("--reviewer", "ann", "--resolve") as url:
        page.goto(url)
        expect(page.locator("#key-2")).to_contain_text("ann: included")
        expect(page.locator("#key-1")).to_contain_text("Bo: excluded, no trial")
        press(page, "Code Search", "1")
        shows(page, "The review is complete")
    assert (counted(se)["b"]["status"], counted(se)["b"]["reason"]) == ("excluded", "no trial")
    printed = se("survey", "agreement", *files).out
    assert "kappa on inclusion is 0.40" in printed
    assert "Conflicts: 0 open, 1 resolved" in printed


def test_labels_and_own_fields_are_saved_and_undone(page, se):
    with served("ann") as url:
        page.goto(url + "#queue=close+calls")
        expect(page.locator("#view details[open] blockquote mark")).to_have_text(["CodeBERT"])
        page.fill("#year", "22")
        page.keyboard.press("Enter")
        expect(page.locator("#message")).to_contain_text("Write four digits")
        page.keyboard.press("l")
        page.keyboard.type("CodeBERT; T5\n")
        expect(page.locator("#view h2 .tag")).to_have_text("included")
        page.fill("#new-field", "Quality score")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Quality score")).to_be_focused()
        page.keyboard.type("4")
        page.get_by_role("button", name="Defer").click()
        expect(page.locator("#tabs")).to_contain_text("Deferred 1")
        page.keyboard.press("u")
        shows(page, "Code Search")
        page.reload()
        expect(page.get_by_label("Quality score")).to_have_value("4")
        page.fill("#search", "keepers owl")
        page.locator("#view li a").click()
        press(page, "Owl Keepers", "c")
        expect(page.locator("#tabs")).to_contain_text("Decided 2")
    papers = counted(se)
    assert (papers["b"]["models_used"], papers["b"]["close_calls"]) == (["CodeBERT", "T5"], {})
    assert (papers["c"]["status"], "status" in papers["c"]["decided"]) == ("excluded", True)
    tally = se("survey", "count", "a.csv", "--json").json["tables"]["fields"]["rows"]
    assert {"Field": "Quality score", "Value": "4", "Papers": 1} in tally


def test_the_pdf_is_a_click_away_at_its_page_on_a_phone_too(page):
    shutil.copytree(EXAMPLE, "papers")
    page.set_viewport_size({"width": 390, "height": 800})
    with served("ann", "papers") as url:
        page.goto(url + "#paper=repair")
        address = page.locator("details[open] a").first.evaluate("link => link.href")
        assert (address.endswith("#page=1"), overflows(page)) == (True, False)
        assert requests.get(address).content == Path("papers/ASE/2022/repair.pdf").read_bytes()


def test_the_page_answers_only_at_its_whole_address():
    body = {"about": "a", "cells": {"status": "included"}, "queue": "ranked", "offered": True}
    with served("ann") as url:
        parts = urlsplit(url)
        assert parts.hostname == "127.0.0.1"
        for path in ("/", "/decide", "/wrong/decide", "/é/"):
            reply = requests.post(f"http://{parts.netloc}{path}", json=body)
            assert (reply.status_code, parts.path in reply.text) == (403, False)
        assert requests.get(url, headers={"Host": "example.org"}).status_code == 400
        assert requests.get(url + "pdf?paper=a.csv").status_code == 400
        assert not Path("decisions-ann.csv").exists()
        assert requests.post(url + "decide", json=body).json()["sizes"]["decided"] == 1


def test_a_port_in_use_is_named(se):
    with served("ann") as url:
        done = se("survey", "review", "a.csv", "--reviewer", "bo", "--port", urlsplit(url).port)
    assert (done.status, "cannot be used" in done.err) == (2, True)
