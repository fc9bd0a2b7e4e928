import json

import pytest

from gemmamem import RefusedError
from tests.support import read, write

WHEN = ("db/migrations/", "$ git push")


def test_the_commands_set_change_and_clear_it(space, cli):
    added = cli("add", "--json", "--when", WHEN[0], "--when", "$git  push", "CI is slow").stdout
    assert json.loads(added)["memory"]["when"] == list(WHEN)
    cli("edit", "CI is slow", "CI takes an hour")
    assert space.recall("hour")[0].when == space.memories()[0].when == WHEN
    assert "when: db/migrations/, $ git push" in cli("history").stdout
    cli("edit", "CI takes an hour", "--when", "")
    assert space.memories()[0].when == ()


def test_it_survives_a_replacement_the_archive_and_a_users_store(space):
    space.add("old", when=WHEN)
    space.add("new", replaces="old")
    space.archive("new")
    assert space.add("new").memory.when == WHEN
    assert space.move("new", user="ana")[0].memory.when == WHEN


@pytest.mark.git
def test_a_move_keeps_what_it_matches_or_is_refused(space):
    write("api/GEMINI.md")
    space.add("fact", for_="api", when=["*.py", *WHEN])
    assert space.move("fact", scope="private")[0].memory.when == (
        "api/**/*.py",
        "api/db/migrations/",
        "$ git push",
    )
    assert space.move("fact", for_="api")[0].memory.when == ("*.py", *WHEN)
    write("web/GEMINI.md")
    with pytest.raises(RefusedError, match="outside web"):
        space.move("fact", for_="web")
    assert "fact" in read("api/GEMINI.md")


@pytest.mark.git
def test_an_export_brings_it_back_wherever_it_goes(space, tmp_path):
    write("api/GEMINI.md")
    space.add("fact", for_="api", when=WHEN)
    backup = write(tmp_path / "backup.json", json.dumps(space.export()))
    space.delete("fact")
    space.import_(backup)
    space.import_(backup, scope="private")
    assert [m.when for m in space.memories(all=True)] == [WHEN, ("api/db/migrations/", WHEN[1])]


@pytest.mark.git
def test_a_pattern_that_is_spelt_from_the_root_is_made_relative_to_its_file(space, repo):
    write("api/GEMINI.md")
    when = ["api/db/", "/api/a/b.py", f"{repo.as_posix()}/api/c.py", "api/", "apiary/"]
    mended = ("/db/", "a/b.py", "/c.py", "/**", "apiary/")
    assert space.add("fact", for_="api", when=when).memory.when == mended
    assert space.edit("fact", when="./api/db/").when == ("/db/",)
