"""A page in a real browser, for any test that imports `browser_fixture` and `page_fixture`."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 20_000  # milliseconds; CI's machines are slow and busy


# Not for the whole session: playwright keeps an event loop running, which would trip other tests.
@pytest.fixture(name="browser", scope="module")
def browser_fixture():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture(name="page")
def page_fixture(browser):
    """A fresh window. An error in its scripts fails the test."""
    errors = []
    context = browser.new_context(viewport={"width": 1200, "height": 800})
    context.set_default_timeout(PATIENCE)
    context.on("weberror", lambda error: errors.append(str(error.error)))
    yield context.new_page()
    context.close()
    assert errors == []


def overflows(page):
    """Whether the page must be scrolled sideways, or hides rows in a box that scrolls."""
    return page.evaluate(
        """() => document.documentElement.scrollWidth > innerWidth
          || [...document.querySelectorAll("body *")].some((box) =>
            /auto|scroll/.test(getComputedStyle(box).overflowY)
            && box.scrollHeight > box.clientHeight + 1)"""
    )
