import re

import pytest

from gemmamem import RefusedError, Workspace
from tests.support import files_below, new_section, read, write


def test_with_no_option_a_fact_goes_to_the_global_file(cli, repo, global_file):
    result = cli("add", "--category", "Side Project", "--pin", "Likes", " tea")
    stamp = r"<!-- \d{4}-\d\d-\d\d \d\d:\d\d #side-project pinned -->"
    assert re.fullmatch(new_section(f"Likes tea {stamp}"), read(global_file))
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
    ("for_", "folder"),
    [("api", "api"), ("api/src/new.py", "api"), ("api/v2/x.py", "api/v2"), ("web", ""), (".", "")],
)
def test_a_path_leads_to_the_nearest_file_at_or_above_it(fake_space, fake_repo, for_, folder):
    for path in ("api/GEMINI.md", "api/v2/GEMINI.md", "api/src/old.py", "web/index.ts"):
        write(path)
    memory = fake_space.add("x", for_=for_, dry_run=True).memory
    assert memory.file == fake_repo / folder / "GEMINI.md"


@pytest.mark.parametrize(
    ("target", "rule"),
    [
        ("GEMINI.md", "absolute"),
        ("{}/api/../GEMINI.md", "'..'"),
        ("{}/README.md", "named GEMINI.md"),
        ("{}/api/GEMINI.md", "existing"),
    ],
)
def test_a_bad_target_is_refused_with_its_rule(cli, fake_repo, target, rule):
    for name in ("GEMINI.md", "README.md", "api/x"):
        write(fake_repo / name)
    before = files_below("/")
    message = cli("add", "--target", target.format(fake_repo), "x", code=1).stderr
    assert rule in message and "--for" in message
    assert files_below("/") == before


def test_the_missing_global_file_is_a_valid_target(fake_space, global_file):
    assert fake_space.add("x", target=global_file, dry_run=True).memory.scope == "global"


def test_a_folder_that_does_not_exist_is_named(fake_space, warnings):
    fake_space.add("a", for_="new.py", dry_run=True)
    assert not warnings
    fake_space.add("b", for_="pakages/web/x.ts", dry_run=True)
    assert "no folder pakages/web" in warnings[0]
