import re

import pytest

from tests.page.owner import signed_in
from tests.support import read, section, write

EXPIRED = "The freeze is on <!-- 2020-01-01 09:00 until:2020-02-01 -->"


@pytest.fixture
def client(repo):
    return signed_in(repo)


def press(client, page, action, **fields):
    """Send the first form of `page` with this action, with its hidden fields."""
    form = re.search(rf'(?s)action="{action}".*?</form>', page)[0]
    hidden = {}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form):
        hidden.setdefault(name, []).append(value)
    return client.post(action, data=hidden | fields).raise_for_status().text


def test_keeping_an_expired_memory_lifts_its_last_day(client, global_file):
    write(global_file, section(EXPIRED))
    assert "Kept" in press(client, client.get("tidy").text, "proposal", decision="keep")
    assert read(global_file) == section("The freeze is on <!-- 2020-01-01 09:00 -->")


def test_without_history_the_button_and_the_notice_say_archive(client, global_file, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_HISTORY_DAYS", "0")
    write(global_file, section(EXPIRED))
    page = client.get("tidy").text
    assert 'value="apply">Archive<' in page
    assert "Archived 1 memory" in press(client, page, "proposal", decision="apply")
    assert "freeze" in read(global_file.with_name("GEMINI.archive.md"))


def test_keeping_a_doubted_memory_can_be_undone(client, model, space, global_file):
    write(global_file, section("We deploy with Kamal"))
    space.extract([{"role": "user", "content": "Forget that we deploy with Kamal"}])
    doubts = space.doubts()
    notice = press(client, client.get("tidy").text, "settle", decision="keep")
    assert doubts and space.doubts() == []
    press(client, notice, "doubt-again")
    assert space.doubts() == doubts


def test_keeping_a_memory_whose_source_has_changed_can_be_undone(client, space, home):
    source = write(home / ".claude/CLAUDE.md", "- Likes tea\n")
    space.import_(from_="claude")
    write(source, "- Owns a boat\n")
    proposals = space.tidy()
    notice = press(client, client.get("tidy").text, "proposal", decision="keep")
    assert proposals and space.tidy() == []
    press(client, notice, "propose-again")
    assert space.tidy() == proposals
