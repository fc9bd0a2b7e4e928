import re

import pytest

from gemmamem import RefusedError, Workspace
from tests.support import files_below, read, section, write


def test_with_no_option_a_fact_goes_to_the_global_file(cli, repo, global_file):
    result = cli("add", "--category", "Side Project", "--pin", "Likes", " tea")
    stamp = r"<!-- \d{4}-\d\d-\d\d \d\d:\d\d #side-project pinned -->"
    assert re.fullmatch(section(f"Likes tea {stamp}"), read(global_file))
    assert re.fullmatch(r"Saved \w{8} to ~/.gemini/GEMINI.md\n", result.stdout)


def test_routing_options_pick_the_file(space, repo):
    api = write(repo / "api/GEMINI.md")
    (repo / "api/src").mkdir()
    (repo / "web").mkdir()
    assert space.add("a", for_="api/src/new.py").memory.file == api
    assert space.add("b", for_="web").memory.file == repo / "GEMINI.md"
    assert space.add("c", for_="web", create=True).memory.file == repo / "web/GEMINI.md"
    assert space.add("d", target=api).memory.scope == "directory"
    assert Workspace(repo / "api/src").add("e", scope="nearest").memory.file == api
    assert Workspace(repo / "api").add("f", scope="project").memory.file == repo / "GEMINI.md"
    with pytest.raises(RefusedError, match="outside the project"):
        space.add("g", for_="..")


@pytest.mark.parametrize(
    ("target", "rule"),
    [
        ("GEMINI.md", "absolute"),
        ("{}/api/../GEMINI.md", "'..'"),
        ("{}/README.md", "named GEMINI.md"),
        ("{}/api/GEMINI.md", "existing"),
    ],
)
def test_a_bad_target_is_refused_with_its_rule(cli, repo, tmp_path, target, rule):
    for name in ("GEMINI.md", "README.md", "api/x"):
        write(repo / name)
    before = files_below(tmp_path)
    message = cli("add", "--target", target.format(repo), "x", code=1).stderr
    assert rule in message and "--for" in message
    assert files_below(tmp_path) == before


def test_the_missing_global_file_is_a_valid_target(space, global_file):
    assert space.add("x", target=global_file).memory.scope == "global"


def test_a_folder_that_does_not_exist_is_named(space, warnings):
    space.add("a", for_="new.py")
    assert not warnings
    space.add("b", for_="pakages/web/x.ts")
    assert "no folder pakages/web" in warnings[0]
