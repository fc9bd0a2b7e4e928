"""The users' page behind a real TLS proxy, below a path prefix."""

import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.rigs.caddy import caddy
from tests.rigs.person import press, row, sees
from tests.rigs.servers import AUTHORISED, Server, free_port
from tests.support import new_section, read

PREFIX = "/our/memory"


@pytest.fixture
def api(repo, tmp_path, monkeypatch):
    """A client of `serve` at its public address, which checks the proxy's certificate."""
    port = free_port()
    public_url = f"https://127.0.0.1:{port}{PREFIX}"
    monkeypatch.setenv("GEMMAMEM_PUBLIC_URL", public_url)
    with (
        Server(tmp_path / "log") as server,
        caddy(tmp_path / "proxy", port, PREFIX, server.port) as trust,
        httpx.Client(
            base_url=public_url, headers=AUTHORISED, verify=trust, trust_env=False, timeout=60
        ) as client,
    ):
        yield client
    assert "Traceback" not in read(tmp_path / "log")


@pytest.fixture
def tab(browser, api):
    """A tab, which must keep below the public address, and find all that it asks for."""
    faults, below = [], str(api.base_url)
    with browser.new_context(ignore_https_errors=True) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        tab.on("request", lambda r: r.url.startswith((below, "blob:")) or faults.append(r.url))
        tab.on("response", lambda r: r.status in (200, 303, 401, 422) or faults.append(r.url))
        yield tab
    assert faults == []


def test_a_user_adds_edits_deletes_exports_and_signs_out_through_the_proxy(tab, api, home):
    def stored():
        """The bytes of the only user's file, without the stamps, which hold the time."""
        [file] = home.glob("**/users/*/GEMINI.md")
        assert file.parent.name == "ana"
        return re.sub(r" <!-- .*? -->", "", read(file))

    api.post("v1/users/ana/memories", json={"text": "Owns a boat"}).raise_for_status()
    link = api.post("v1/users/ana/link").json()["url"]
    assert link.startswith(f"{api.base_url}app/enter?")
    tab.goto(link)
    sees(tab, "Owns a boat")
    address = tab.url
    assert tab.evaluate("document.styleSheets[0].cssRules.length") > 0
    [cookie] = tab.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, f"{PREFIX}/app")

    tab.get_by_label("New memory").fill("Likes tea")
    press(tab, "Add")
    sees(tab, "Likes tea", "Owns a boat")
    assert stored() == new_section("Owns a boat", "Likes tea")

    press(row(tab, "Likes tea"), "Edit")
    tab.get_by_label("Text", exact=True).fill("Likes green tea")
    press(tab, "Save")
    sees(tab, "Likes green tea", "Owns a boat")
    assert stored() == new_section("Owns a boat", "Likes green tea")

    press(row(tab, "boat"), "Delete")
    tab.locator("#question button[value=yes]").click()
    sees(tab, "Likes green tea")
    assert stored() == new_section("Likes green tea")

    with tab.expect_download() as download:
        tab.locator("a, button").get_by_text("Export", exact=True).click()
    exported = json.loads(read(download.value.path()))["memories"]
    assert [memory["text"] for memory in exported] == ["Likes green tea"]

    press(tab, "Sign out")
    expect(tab.get_by_role("heading", level=1)).to_have_text("You are not signed in")
    expect(tab.locator("main")).to_have_css("text-align", "center")
    assert tab.context.cookies() == []
    assert tab.goto(address).status == 401
    assert stored() == new_section("Likes green tea")
