from functools import cache

import pytest

from tests.browser import browser_fixture, page_fixture  # noqa: F401
from tests.study.page import studies

TASKS = ["summarization", "bug_fixing", "bug_detection", "code_search", "vulnerability_repair"]


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """The path of a task's page. Tests share it, and must not change its bundle."""
    return cache(lambda task: getattr(studies, task)(tmp_path_factory.mktemp(task)))


@pytest.fixture
def visit(page, report_of):
    def opened(task, fragment=""):
        page.goto(f"{report_of(task).as_uri()}#{fragment}")
        if fragment:
            page.wait_for_selector("#explorer[aria-busy=false]")
        return page

    return opened


def copied(page, button):
    """What a button puts on the clipboard, as JSON, which can hold any text."""
    page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text }; 0")
    button.click()
    return page.evaluate("JSON.stringify(window.copied)")
