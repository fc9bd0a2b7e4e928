"""Whose page a real browser shows, and what it tells other servers on the same host."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urljoin

import httpx
import pytest
from playwright.sync_api import expect

from gemmamem.page import tokens
from tests.rigs.page import link_for, ui
from tests.rigs.person import is_told, press, sees
from tests.rigs.servers import SECRET, Server
from tests.support import texts

ANAS, BOBS, UNSENT = "Owns a boat", "Plays the oboe", "Is looking for a new job"


@pytest.fixture
def server(space, tmp_path):
    space.add(ANAS, user="ana")
    space.add(BOBS, user="bob")
    with Server(tmp_path / "log") as server:
        yield server


@pytest.fixture
def anas_tab(page, server):
    """Ana's page, with text that she has not sent."""
    page.goto(link_for(server, "ana"))
    page.get_by_label("New memory").fill(UNSENT)
    return page


@pytest.fixture
def other_port():
    """Yield the address of another local server, and the headers of each request to it."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(dict(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{other.server_port}", received
        other.shutdown()


def is_refused(page, heading="You are not signed in"):
    expect(page.get_by_role("heading", level=1)).to_have_text(heading)
    expect(page.locator(".memory, textarea")).to_have_count(0)


def shows_bobs_page_alone(page):
    sees(page, BOBS)
    expect(page.get_by_role("banner")).to_contain_text("Signed in as bob")
    expect(page.get_by_label("New memory")).to_have_value("")


def signs_in_unnoticed(tab, link):
    """Change the browser's cookie, while the tab neither polls nor hears from another tab."""
    tab.route("**/version?*", lambda route: route.abort())
    expect(tab.locator("#offline")).to_be_visible()
    tab.context.new_page().goto(link)


def test_the_page_and_the_question_before_erasing_name_the_user(page, server):
    name = '<b>"Zoë" & co'
    page.goto(link_for(server, name))
    expect(page.get_by_role("banner")).to_contain_text(f"Signed in as {name}")
    press(page, "Erase everything")
    expect(page.get_by_role("dialog")).to_contain_text(f"Erase all memories of “{name}”?")


def test_a_bad_link_is_refused_though_another_user_is_signed_in(anas_tab, server, monkeypatch):
    link, long_ago = link_for(server, "bob"), time.time() - 11 * 60
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: long_ago)
        expired = tokens.link(server.url, SECRET, "bob")
    start = f"{server.url}/app/enter"
    tab = anas_tab.context.new_page()
    for bad in (expired, link[:-1], link[:-50], f"{start}?token=", f"{start}?tok", start):
        assert tab.goto(bad).status == 401
        is_refused(tab, "This link does not work")
    tab.goto(start[:-2])
    is_refused(tab)
    press(anas_tab, "Add")
    sees(anas_tab, UNSENT, ANAS)


@pytest.mark.parametrize("opened_at", ["link", "/app/"])
def test_back_after_a_change_of_user_shows_nothing_of_the_earlier_one(anas_tab, server, opened_at):
    if opened_at != "link":
        anas_tab.goto(server.url + opened_at)
        anas_tab.get_by_label("New memory").fill(UNSENT)
    anas_tab.goto(link_for(server, "bob"))
    shows_bobs_page_alone(anas_tab)
    anas_tab.go_back()
    is_refused(anas_tab)
    anas_tab.go_forward()
    shows_bobs_page_alone(anas_tab)


def test_a_reload_after_a_change_of_user_shows_nothing_of_the_earlier_one(anas_tab, server):
    signs_in_unnoticed(anas_tab, link_for(server, "bob"))
    anas_tab.reload()
    is_refused(anas_tab)
    anas_tab.goto(f"{server.url}/app/")
    shows_bobs_page_alone(anas_tab)


@pytest.mark.parametrize("button", ["Add", "Erase everything", "Sign out"])
def test_the_earlier_users_tab_does_not_act_on_the_next(anas_tab, server, space, button):
    signs_in_unnoticed(anas_tab, link_for(server, "bob"))
    press(anas_tab, button)
    is_refused(anas_tab)
    assert [texts(space.memories(user=user)) for user in ("ana", "bob")] == [[ANAS], [BOBS]]
    anas_tab.goto(f"{server.url}/app/")
    shows_bobs_page_alone(anas_tab)


def goes_to_the_background(tab):
    tab.evaluate("Object.defineProperty(document, 'hidden', {value: true})")


def test_a_tab_in_the_background_empties_when_another_user_signs_in(anas_tab, server):
    anas_tab.get_by_role("searchbox").fill("boat")
    anas_tab.wait_for_url("**q=boat")
    goes_to_the_background(anas_tab)
    anas_tab.context.new_page().goto(link_for(server, "bob"))
    is_refused(anas_tab)
    assert "boat" not in anas_tab.url


def test_a_tab_empties_when_the_cookie_runs_out(anas_tab):
    anas_tab.context.clear_cookies()
    is_refused(anas_tab)


def test_signing_out_empties_every_tab_and_leaves_nothing_in_the_browser(anas_tab, server):
    goes_to_the_background(anas_tab)
    tab = anas_tab.context.new_page()
    tab.goto(f"{server.url}/app/")
    sees(tab, ANAS)
    tab.goto(f"{tab.url}&q=boat")
    press(tab, "Sign out")
    is_refused(tab)
    is_refused(anas_tab)
    tab.go_back()
    is_refused(tab)
    assert tab.context.cookies() == [] and tab.evaluate("localStorage.length") == 0


def test_a_page_from_the_browsers_memory_is_hidden_until_its_user_is_confirmed(anas_tab):
    """Chromium keeps this page out of its back-forward cache. Others may not, so act it out."""
    event = "name => dispatchEvent(new PageTransitionEvent(name, {persisted: true}))"
    goes_to_the_background(anas_tab)
    anas_tab.evaluate(event, "pagehide")
    expect(anas_tab.get_by_text(ANAS)).to_be_hidden()
    anas_tab.evaluate(event, "pageshow")
    expect(anas_tab.get_by_text(ANAS)).to_be_visible()
    anas_tab.evaluate(event, "pagehide")
    anas_tab.context.clear_cookies()
    anas_tab.evaluate(event, "pageshow")
    is_refused(anas_tab)


def test_a_new_link_of_the_same_user_spares_their_unsent_text(anas_tab, server):
    anas_tab.context.new_page().goto(link_for(server, "ana"))
    press(anas_tab, "Add")
    is_told(anas_tab, "Saved")
    sees(anas_tab, UNSENT, ANAS)


def test_what_another_port_is_sent_opens_no_users_page(anas_tab, server, other_port):
    address, received = other_port
    anas_tab.evaluate("address => location.assign(address)", f"{address}/app/")
    anas_tab.wait_for_url(f"{address}/app/")
    assert "Referer" not in received[0] and anas_tab.evaluate("localStorage.length") == 0
    for path in ("", "export", "version"):
        reply = httpx.get(f"{server.url}/app/{path}", headers={"Cookie": received[0]["Cookie"]})
        assert reply.status_code == 401


def test_another_port_is_sent_nothing_of_ui(page, visit, other_port):
    address, received = other_port
    visit()
    page.evaluate("address => location.assign(address)", address)
    page.wait_for_url(f"{address}/")
    for path in ("/enter", "/app/", "/static/page.js"):
        page.goto(address + path)
    assert len(received) >= 4 and "Referer" not in received[0]
    assert not any("Cookie" in headers for headers in received)


def test_uis_used_link_and_its_port_lead_only_the_first_browser_back(page, space, tmp_path):
    space.add(ANAS)
    with ui(tmp_path / "log") as link, page.context.browser.new_context() as second:
        page.goto(link)
        stranger, secret_address = second.new_page(), page.url
        for address in (link, urljoin(link, "/"), secret_address):
            page.goto(address)
            sees(page, ANAS)
            stranger.goto(address)
            is_refused(stranger)
        page.goto(link[:-1])
        is_refused(page)
        expect(page.locator("main")).to_have_css("text-align", "center")
