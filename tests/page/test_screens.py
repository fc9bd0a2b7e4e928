import html
import re

import pytest
from starlette.testclient import TestClient

from gemmamem.page.app import PageApp
from gemmamem.page.auth import OwnerAuthenticator
from tests.support import HEADING, read, section, write

ADDRESS = "http://127.0.0.1:8765"
LAID_OUT = "Release like this, as @docs/release.md says:\n  ```sh\n  make tag\n  make push\n  ```"


def signed_in(folder):
    auth = OwnerAuthenticator(folder, 8765)
    client = TestClient(PageApp(auth), ADDRESS, headers={"Origin": ADDRESS})
    client.base_url = client.get(auth.link).url
    return client


@pytest.fixture
def client(repo):
    return signed_in(repo)


def refs(client, **query):
    return re.findall(r'data-edit="([^"]+)"', client.get("/", params=query).text)


def edit(client, reword):
    """Send the text that the editor shows, reworded, with line breaks as a browser sends them."""
    [ref] = refs(client)
    form = client.get("/editor", params={"ref": ref}).text
    shown = html.unescape(re.search(r"(?s)<textarea.*?>(.*)</textarea>", form)[1])
    return client.post("/edit", data={"ref": ref, "text": reword(shown).replace("\n", "\r\n")})


@pytest.mark.parametrize("item", [LAID_OUT, "Tell \\@ana before you make tag"])
@pytest.mark.parametrize("word", ["tag", "label"])
def test_an_edit_changes_only_what_was_retyped(client, global_file, item, word):
    write(global_file, section(item))
    assert edit(client, lambda text: text.replace("tag", word)).status_code == 200
    assert read(global_file) == section(item.replace("tag", word))


@pytest.mark.parametrize("item", [LAID_OUT, "Likes tea"])
def test_an_emptied_text_is_refused(client, global_file, item):
    write(global_file, section(item))
    assert edit(client, lambda _: "").status_code == 422
    assert read(global_file) == section(item)


def test_copies_of_one_fact_are_deleted_together_with_its_archived_one(client, global_file):
    write(global_file, section("Likes tea", "Likes tea"))
    archive = write(global_file.with_name("GEMINI.archive.md"), section("Likes tea"))
    reply = client.post("/delete", data={"ref": refs(client, q="tea"), "sure": "yes"})
    assert "Deleted 3 memories" in reply.text
    assert read(global_file) == HEADING and not (archive.exists() and "tea" in read(archive))


def test_replacing_from_the_notice_leaves_the_new_fact_where_it_was_saved(
    repo, global_file, monkeypatch
):
    monkeypatch.setenv("GEMMAMEM_DEFAULT_SCOPE", "nearest")
    write(global_file, section("Grafana runs on port 3001"))
    near = write("api/GEMINI.md", HEADING)
    client = signed_in(near.parent.resolve())
    notice = client.post("/add", data={"text": "Grafana now runs on port 3002"}).text
    form = dict(re.findall(r'name="(\w+)" value="([^"]*)"', notice))
    assert "Replaced" in client.post("/add", data=form).text
    assert "Grafana" not in read(global_file) and read(near).count("3002") == 1
