import json

import pytest

from gemmamem import NotFoundError
from gemmamem.markdown.entry import fact_id
from tests.support import read, section, texts, write

FILE = section("a", "Uses npm <!-- 2026-01-01 10:00 #tools pinned -->", "b", "Runs npm ci")


def test_the_fact_takes_the_place_category_and_pin_as_one_change(cli, space):
    write("GEMINI.md", FILE)
    olds = ["--replaces", fact_id("Uses npm"), "--replaces", fact_id("Runs npm ci")]
    result = json.loads(cli("add", "--json", *olds, "Uses pnpm").stdout)
    assert [memory["text"] for memory in result["replaced"]] == ["Uses npm", "Runs npm ci"]
    assert (result["memory"]["category"], result["memory"]["pinned"]) == ("tools", True)
    assert texts(space.memories()) == ["a", "Uses pnpm", "b"] and not space.memories(archived=True)
    space.undo()
    assert read("GEMINI.md") == FILE


@pytest.mark.parametrize(
    ("fact", "options", "active", "archived"),
    [
        ("new", {"scope": "global"}, ["new", "a", "b", "Runs npm ci"], []),
        ("Uses npm", {"scope": "global"}, ["Uses npm", "a", "b", "Runs npm ci"], []),
        ("b", {}, ["a", "b", "Runs npm ci"], []),
        ("uses NPM", {}, ["a", "uses NPM", "b", "Runs npm ci"], []),
        ("new", {"on_demand": True}, ["a", "b", "Runs npm ci"], ["new"]),
    ],
)
def test_wherever_it_goes_the_old_one_leaves_and_can_return(space, fact, options, active, archived):
    write("GEMINI.md", FILE)
    space.add(fact, replaces=fact_id("Uses npm"), **options)
    assert (texts(space.memories()), texts(space.memories(archived=True))) == (active, archived)
    space.undo()
    assert read("GEMINI.md") == FILE and len(space.memories()) == 4


def test_an_unknown_id_saves_nothing(space):
    with pytest.raises(NotFoundError):
        space.add("new", replaces=["0000"])
    assert space.memories() == []


def test_in_a_users_store_it_says_that_it_cannot_be_undone(space, warnings):
    space.add("Lives in Lyon", user="ana", category="personal")
    new = space.add("Lives in Nice", user="ana", replaces=fact_id("Lives in Lyon")).memory
    assert space.memories(user="ana") == [new] and new.category == "personal"
    assert "cannot be undone" in warnings[0]


def test_a_replacement_renews_its_expired_copy(space):
    write("GEMINI.md", section("Uses npm", "Uses bun <!-- 2020-01-01 until:2020-02-01 cues:js -->"))
    assert space.add("Uses bun", replaces=[fact_id("Uses npm")]).status == "added"
    assert [(m.text, m.expires, *m.cues) for m in space.memories()] == [("Uses bun", None, "js")]


@pytest.mark.parametrize("was_added_first", [False, True])
def test_naming_the_old_memorys_own_file_keeps_its_labels(space, warnings, was_added_first):
    old = space.add("Uses npm", pin=True, category="tools", when="package.json").memory
    if was_added_first:
        space.add("Uses bun")
    new = space.add("Uses bun", scope="global", replaces=old.id).memory
    assert (new.pinned, new.category, new.when) == (True, "tools", ("package.json",))
    assert space.memories() == [new] and warnings == []


def test_labels_follow_into_another_file_with_patterns_for_its_folder(space, warnings):
    write("api/GEMINI.md", "")
    old = space.add("Deploy by hand", for_="api", pin=True, category="ops", when="/deploy/").memory
    new = space.add("Deploy with Kamal", scope="project", replaces=old.id).memory
    assert (new.pinned, new.category, new.when) == (True, "ops", ("api/deploy/",))
    write("web/GEMINI.md", "")
    last = space.add("Deploy with Helm", for_="web", replaces=new.id).memory
    assert (last.pinned, last.when) == (True, ()) and "lacks the old memory's" in warnings[0]
