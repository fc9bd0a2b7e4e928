"""Who gets in. Each rule is tried on every route, for the owner and for a user."""

import re
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from starlette.testclient import TestClient

from gemmamem import limits
from gemmamem.page import tokens
from gemmamem.page.app import PageApp
from gemmamem.page.auth import OwnerAuthenticator, UserAuthenticator
from gemmamem.serving.http_api import create_app
from tests.rigs.servers import AUTHORISED, SECRET
from tests.support import files_below, git, read, section, texts, write

ADDRESS = "http://127.0.0.1:8765"
MARKUP = "<script>alert(1)</script> <img src=x onerror=alert(1)> `<b>` [a](javascript:x)"


def program(app):
    return TestClient(app, ADDRESS, headers={"Origin": ADDRESS}, follow_redirects=False)


def browser(app):
    client = program(app)
    client.headers["Accept"] = "text/html,*/*;q=0.8"
    return client


class Site:
    def __init__(self, space, user=None):
        auth = (
            UserAuthenticator(space.path, SECRET, "")
            if user
            else OwnerAuthenticator(space.path, 8765)
        )
        self.user, self.prefix, self.link_path = user, auth.prefix, auth.link_path
        page = PageApp(auth)
        self.app = create_app(space, SECRET) if user else page
        self.link = tokens.link(ADDRESS, SECRET, user) if user else auth.link
        self.routes = [
            (method.upper(), path)
            for path, methods in page.screens.openapi()["paths"].items()
            for method in methods
        ]
        assert {("GET", f"{self.prefix}/"), ("POST", f"{self.prefix}/delete")} < set(self.routes)
        self.client = browser(self.app)
        self.welcome = self.client.get(self.link)
        self.address = self.welcome.headers["location"]
        self.query = dict(parse_qsl(urlsplit(self.address).query))
        self.cookie = {"Cookie": self.welcome.headers["set-cookie"].partition(";")[0]}

    def refs(self):
        page = self.client.get(self.address, headers=self.cookie).text
        return re.findall(r'data-edit="([^"]+)"', page)

    def post(self, path, **options):
        return self.client.post(path, params=self.query, **options)

    def everywhere(self, client, method=None, query=None, **options):
        """Ask every route, with fields that would make a change if the request got through."""
        fields = {"ref": self.refs()[0], "sure": "yes", "text": "New", "place": "project"}
        query = self.query if query is None else query
        for verb, path in self.routes:
            if method in (None, verb):
                sent = {"params": query, "data": fields}
                if verb == "GET":
                    sent = {"params": query | fields}
                yield client.request(verb, path, **sent, **options)


@pytest.fixture(params=[None, "ana"])
def site(request, space):
    space.add(MARKUP, user=request.param)
    return Site(space, request.param)


def statuses(replies):
    return {reply.status_code for reply in replies}


def test_a_link_gives_a_guarded_cookie_and_a_redirect(site):
    assert (site.welcome.status_code, urlsplit(site.address).path) == (303, f"{site.prefix}/")
    assert re.search("HttpOnly.*SameSite=(strict|lax)", site.welcome.headers["set-cookie"])
    assert site.link.partition("=")[2] not in site.welcome.headers["set-cookie"]


def test_no_route_answers_without_the_cookie(site, home):
    site.refs()
    before, stranger = files_below(home), browser(site.app)
    assert statuses(site.everywhere(stranger)) == {401}
    [name] = site.client.cookies
    for value in ("guess", site.link.partition("=")[2]):
        assert statuses(site.everywhere(stranger, headers={"Cookie": f"{name}={value}"})) == {401}
    assert statuses(site.everywhere(stranger, headers=AUTHORISED)) == {401}
    assert stranger.get(f"{site.link_path}?token=é").status_code == 401
    assert files_below(home) == before


def test_no_change_is_taken_from_another_origin_or_none(site, space):
    for origin in ("http://127.0.0.1:8766", "https://127.0.0.1:8765", "null"):
        assert statuses(site.everywhere(site.client, "POST", headers={"Origin": origin})) == {403}
    del site.client.headers["Origin"]
    assert statuses(site.everywhere(site.client, "POST")) == {403}
    assert texts(space.memories(user=site.user)) == [MARKUP]


def test_only_a_post_changes_anything(site, space):
    assert {method for method, _ in site.routes} == {"GET", "POST"}
    before = space.memories(user=site.user)
    assert statuses(site.everywhere(site.client, "GET")) == {200}
    assert space.memories(user=site.user) == before


def test_every_reply_forbids_inline_script_and_framing(site):
    replies = [*site.everywhere(browser(site.app)), *site.everywhere(site.client, "GET")]
    for path in ("nowhere", "static/page.js"):
        replies.append(site.client.get(f"{site.prefix}/{path}", params=site.query))
    replies += [site.post(path) for method, path in site.routes if method == "POST"]
    for reply in (site.welcome, *replies):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'; script-src 'self';" in policy and "unsafe" not in policy
        assert "frame-ancestors 'none'" in policy and reply.headers["cache-control"] == "no-store"
        assert reply.status_code < 500


def test_a_memory_is_text_on_every_screen(site, space):
    space.add(f"{MARKUP} too", user=site.user, cues='"<i')
    replies = [*site.everywhere(site.client, "GET")]
    replies.append(site.post(f"{site.prefix}/similar", data={"text": f"{MARKUP} as well"}))
    pages = [reply.text for reply in replies if "html" in reply.headers["content-type"]]
    assert sum("&lt;script&gt;alert" in page for page in pages) >= 3
    for page in pages:
        assert not re.search(r'<script>|<img src=x|<b>|"<i|href="javascript|="https?:', page)


def test_a_large_body_is_refused_on_every_route(site):
    body = b"x" * (limits.REQUEST_BYTES + 1)
    posts = [path for method, path in site.routes if method == "POST"]
    assert statuses(site.post(path, content=body) for path in posts) == {413}


def test_the_owners_link_works_once_and_says_how_to_get_another(space):
    site = Site(space)
    second = browser(site.app).get(site.link)
    assert second.status_code == 401 and "gemmamem ui" in second.text


def test_the_owners_page_answers_only_at_its_own_address(space):
    space.add("Likes tea")
    site = Site(space)
    for host in ("other.test:8765", "127.0.0.1:1", "localhost.other.test:8765"):
        headers = {"Host": host, "Origin": f"http://{host}", **site.cookie}
        assert statuses(site.everywhere(site.client, headers=headers)) == {403}


def test_no_route_takes_a_path_for_a_place_or_a_project(space, tmp_path):
    other = write(tmp_path / "other/GEMINI.md", section("Theirs"))
    space.add("Likes tea")
    site = Site(space)
    fields = {"ref": site.refs()[0], "text": "New", "place": str(other)}
    for path in ("/add", "/move", "/import"):
        reply = site.post(site.prefix + path, data=fields, files={"file": ("a.txt", b"New")})
        assert reply.status_code == 422 and "memory files" in reply.text
    for method, path in site.routes:
        reply = site.client.request(method, path, params={"at": str(other.parent)})
        assert reply.status_code == 404
    assert read(other) == section("Theirs") and texts(space.memories()) == ["Likes tea"]


def test_deleting_for_good_is_refused_until_it_is_confirmed(site, space):
    for path in ("delete", "erase") if site.user else ("delete",):
        reply = site.post(f"{site.prefix}/{path}", data={"ref": site.refs()})
        assert reply.status_code == 422
    assert texts(space.memories(user=site.user)) == [MARKUP]


def test_a_users_cookie_opens_their_page_alone_and_never_the_api(space, home, repo):
    space.add("The operator's own")
    space.add("Bob's own", user="bob")
    space.add("Ana's own", user="ana")
    ana, bob = Site(space, "ana"), Site(space, "bob")
    for path, methods in ana.app.openapi()["paths"].items():
        for method in methods if path != "/healthz" else ():
            url = path.format(user="ana", id="0" * 8)
            assert ana.client.request(method, url, headers=ana.cookie).status_code == 401
    owner = Site(space)
    for method, path in owner.routes:
        path = path.replace(owner.prefix, "/app")
        if (method, path) not in ana.routes:
            assert ana.client.request(method, path, params=ana.query).status_code == 404
    assert ana.post("/app/delete", data={"ref": bob.refs(), "sure": 1}).status_code == 404
    for reply in ana.everywhere(ana.client, headers=ana.cookie):
        assert not re.search(f"Bob|operator|GEMINI|{re.escape(str(home))}|s shop|Undo", reply.text)
    assert texts(space.memories(user="bob")) == ["Bob's own"]
    assert texts(space.memories()) == ["The operator's own"]


def test_nobody_is_told_the_owners_secret_path_without_a_fresh_link(space):
    site = Site(space)
    assert f"Path={site.prefix};" in site.welcome.headers["set-cookie"]
    assert site.prefix != Site(space).prefix and site.prefix not in site.link
    for path in ("/", "/enter", site.link, "/static/resume.js", "/static/page.js", "/export"):
        reply = browser(site.app).get(path)
        assert site.prefix[1:] not in f"{reply.headers.items()} {reply.text}"


def test_a_browsers_cookie_opens_nothing_without_the_key_and_does_not_reveal_it(space):
    space.add("Ana's own", user="ana")
    ana = Site(space, "ana")
    for query in ({}, {"at": ""}, {"at": "é"}, {"at": ana.query["at"][:-1]}):
        for client in (browser(ana.app), program(ana.app)):
            for reply in ana.everywhere(client, query=query, headers=ana.cookie):
                assert reply.status_code == 401
                assert ana.query["at"] not in f"{reply.headers.items()} {reply.text}"
    assert ana.query["at"] != tokens.page_key(SECRET + "2", "ana")


def test_a_program_that_follows_a_link_finds_the_page_at_its_plain_address(space):
    space.add("Likes tea", user="ana")
    client = program(create_app(space, SECRET))
    assert client.get(tokens.link(ADDRESS, SECRET, "ana")).headers["location"] == "/app/"
    assert "Likes tea" in client.get("/app/").text
    client.post("/app/sign-out")
    assert client.get("/app/").status_code == 401


@pytest.mark.parametrize("client", [browser, program])
def test_one_users_tab_can_do_nothing_once_another_has_signed_in(space, home, client):
    space.add("Likes tea", user="ana")
    space.add("Likes tea", user="bob")
    ana = Site(space, "ana")
    shared = client(ana.app)
    bobs_page = shared.get(tokens.link(ADDRESS, SECRET, "bob")).headers["location"]
    ana.refs()
    before = files_below(home)
    assert statuses(ana.everywhere(shared)) == {401}
    assert files_below(home) == before and shared.get(bobs_page).status_code == 200


@pytest.mark.parametrize("client", [browser, program])
def test_a_link_that_is_cut_off_anywhere_does_not_open_the_earlier_users_page(space, client):
    shared = client(create_app(space, SECRET))
    shared.get(tokens.link(ADDRESS, SECRET, "ana"))
    link = tokens.link(ADDRESS, SECRET, "bob")
    for length in range(len(f"{ADDRESS}/app/e"), len(link)):
        reply = shared.get(link[:length])
        assert reply.status_code in (401, 404) and "set-cookie" not in reply.headers
        assert "<script" not in reply.text


def test_a_users_link_lasts_ten_minutes_and_the_cookie_twelve_hours(space, monkeypatch):
    site, now = Site(space, "ana"), time.time()

    def after(minutes):
        monkeypatch.setattr(time, "time", lambda: now + 60 * minutes)
        other_server = create_app(space, SECRET)
        replies = (
            browser(other_server).get(site.link),
            browser(site.app).get(site.address, headers=site.cookie),
        )
        return [reply.status_code for reply in replies]

    assert [after(minutes) for minutes in (9, 11, 715, 721)] == [
        [303, 200],
        [401, 200],
        [401, 200],
        [401, 401],
    ]


def test_a_link_is_no_good_on_a_server_with_another_secret(space):
    link = tokens.link(ADDRESS, SECRET, "ana")
    assert browser(create_app(space, SECRET + "2")).get(link).status_code == 401


def test_public_url_shapes_the_link_the_cookie_and_the_origin(space, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_PUBLIC_URL", "https://memory.test/mine/")
    client = program(create_app(space, SECRET))
    link = client.post("/v1/users/ana/link", headers=AUTHORISED).json()["url"]
    welcome = client.get(link.removeprefix("https://memory.test/mine"))
    cookie, *flags = welcome.headers["set-cookie"].split("; ")
    assert welcome.headers["location"] == "/mine/app/" and {"Secure", "Path=/mine/app"} < {*flags}
    headers = {"Cookie": cookie, "Origin": "https://memory.test"}
    client.post("/app/add", data={"text": "Likes tea"}, headers=headers)
    assert texts(space.memories(user="ana")) == ["Likes tea"]
    goodbye = client.post("/app/sign-out", headers=headers)
    assert goodbye.headers["location"] == "/mine/app/"
    assert {"Max-Age=0", "Secure", "Path=/mine/app"} < {*goodbye.headers["set-cookie"].split("; ")}


def test_a_public_url_that_is_no_address_stops_the_server(cli, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_PUBLIC_URL", "memory.test")
    monkeypatch.setenv("GEMMAMEM_SECRET", SECRET)
    assert "public_url must be an address" in cli("serve", "--port", 0, code=1).output


def test_a_broken_store_shows_a_user_no_path(space, home):
    write(home / ".gemini/gemmamem/users/ana/GEMINI.md", b"\xff")
    site = Site(space, "ana")
    reply = site.client.get(site.address)
    assert reply.status_code == 503 and "GEMINI" not in reply.text


def test_a_teams_memory_is_shown_with_its_commit_and_its_author_as_text(space, repo):
    write("GEMINI.md", section("Deploys go out on Fridays"))
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "a", "--author=Ana & Co <a@example.com>", "--date=2026-03-02T09:10")
    hash = git(repo, "rev-parse", "HEAD")[:10]
    site = Site(space)
    assert (
        f"Ana &amp; Co</bdi>, in commit {hash} of 2026-03-02"
        in site.client.get(site.address, headers=site.cookie).text
    )
