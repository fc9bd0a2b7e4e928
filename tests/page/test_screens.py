import html
import re

import pytest

from tests.page.owner import signed_in
from tests.support import HEADING, TOKEN, read, section, write

LAID_OUT = "Release like this, as @docs/release.md says:\n  ```sh\n  make tag\n  make push\n  ```"


@pytest.fixture
def client(repo):
    return signed_in(repo)


def refs(client, **query):
    return re.findall(r'data-edit="([^"]+)"', client.get("/", params=query).text)


def confirmed(client, path, **fields):
    question = client.post(path, data=fields, headers={"X-Requested-With": "page"})
    return client.post(path, data=fields | {"sure": question.json()["question"]["yes"]})


def edit(client, reword):
    """Send the text that the editor shows, reworded, with line breaks as a browser sends them."""
    [ref] = refs(client)
    form = client.get("/editor", params={"ref": ref}).text
    shown = html.unescape(re.search(r"(?s)<textarea.*?>(.*?)</textarea>", form)[1])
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
    reply = confirmed(client, "/delete", ref=refs(client, q="tea"))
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


def test_a_yes_counts_only_for_the_memories_that_the_question_named(client, space, global_file):
    space.add("Likes tea")
    asked = client.post("/clear", data={"place": "global"}, headers={"X-Requested-With": "page"})
    space.add("Owns a boat")
    yes = {"place": "global", "sure": asked.json()["question"]["yes"]}
    assert client.post("/clear", data=yes).status_code == 422
    assert "boat" in read(global_file) and "tea" in read(global_file)
    assert "Deleted 2 memories" in confirmed(client, "/clear", place="global").text


def test_a_repeated_request_does_not_take_the_second_of_two_copies(client, global_file):
    write(global_file, section("Twice", "Twice"))
    ref = refs(client)[0]
    statuses = [client.post("/remove", data={"ref": ref}).status_code for _ in range(2)]
    assert statuses == [200, 404] and read(global_file) == section("Twice")


def test_more_memories_can_be_selected_than_a_form_may_have_fields(client, global_file):
    write(global_file, section(*(f"Note {n}" for n in range(1050))))
    selected = [ref for page in range(1, 22) for ref in refs(client, page=page)]
    assert "Removed 1,050" in client.post("/remove", data={"refs": " ".join(selected)}).text
    assert read(global_file) == HEADING


def test_history_erases_no_memory_that_is_back_in_its_file(client, space, global_file):
    space.remove(space.add("Likes tea").memory.id)
    [key] = re.findall(r'name="key" value="([^"]+)"', client.get("/history").text)
    space.undo()
    assert 'name="key"' not in client.get("/history").text
    assert client.post("/erase-removed", data={"key": key}).status_code == 404
    assert "Likes tea" in read(global_file)


def test_replacing_from_the_notice_keeps_what_was_said_of_the_new_fact(client, space, global_file):
    write(global_file, section("Grafana runs on port 3001 <!-- 2026-01-01 10:00 #ops when:a/ -->"))
    text = f"Grafana runs on port 3002 {TOKEN}"
    new = {"text": text, "category": "net", "when": "b/", "allow_secret": "on"}
    notice = client.post("/add", data=new).text
    reply = client.post("/add", data=dict(re.findall(r'name="(\w+)" value="([^"]*)"', notice)))
    assert "Replaced" in reply.text and "duplicate" not in reply.text
    assert [(m.text, m.category, m.when) for m in space.memories()] == [(text, "net", ("b/",))]


def test_an_import_names_what_it_leaves_out_as_removed_since(client, space, home):
    write(home / ".claude/CLAUDE.md", "- Likes tea\n")
    space.import_(from_="claude")
    space.remove(space.memories()[0].id)
    for path in ("/preview", "/import"):
        reply = client.post(path, files={"file": ("a.md", b"- Likes tea\n")})
        assert "Left out 1 memory imported earlier" in reply.text


def test_an_upload_is_not_taken_for_a_source_that_has_gone(client, space):
    client.post("/import", files={"file": ("a.md", b"- Likes tea\n")})
    assert space.tidy() == []


def test_a_trial_says_that_an_agent_is_not_set_up(client, cli):
    trial = {"agent": "claude", "kind": "prompt", "text": "tea"}
    assert "gemmamem install claude" in client.post("/trial", data=trial).text
    cli("install", "claude")
    assert "gemmamem install" not in client.post("/trial", data=trial).text
