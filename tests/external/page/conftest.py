from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.rigs.page import chromium, ui

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab, whose script must not fail, break the policy, or ask another host for anything."""
    faults = []
    with browser.new_context(viewport={"width": 1000, "height": 1000}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
        yield page
    assert faults == []


@pytest.fixture
def visit(page, repo, tmp_path):
    """Start `gemmamem ui` in the repository, sign in, and go to a screen."""
    log = tmp_path / "log"
    with ExitStack() as stack:
        link = stack.enter_context(ui(log))

        def open_screen(name=None):
            page.goto(link)
            if name:
                page.get_by_role("link", name=name, exact=True).click()
                page.wait_for_url(f"**/{name.lower()}?*")

        yield open_screen
    assert "Traceback" not in log.read_text() and link.partition("=")[2] not in log.read_text()
