import os
import shutil

import pytest

from gemmamem import GemmamemError
from gemmamem.markdown.markers import BEGIN, END
from tests.support import commit, files_below, git, read, section, write


@pytest.fixture(autouse=True)
def configured(repo):
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]\n')
    write("GEMINI.md", section("shared"))


def test_a_snapshot_holds_nothing_personal_and_keeps_the_text_around_it(space, repo, home):
    space.add("MARKER global")
    space.add("MARKER private", scope="private")
    write(home / ".gemini/settings.json", '{"context": {"fileName": "MINE.md"}}')
    write(".gitignore", "local*\nb/GEMINI.md\n")
    for path in ("local.md", "b/GEMINI.md", "MINE.md"):
        write(path, "MARKER")
    write("a/GEMINI.md", "@../local.md\n")
    os.mkdir("c")
    os.symlink("../local.md", "c/GEMINI.md")
    write("AGENTS.md", "# Ours")
    space.snapshot()
    text = read("AGENTS.md")
    assert text.startswith(f"# Ours\n\n{BEGIN}\n") and "- shared" in text and "MARKER" not in text
    commit(repo)
    assert not space.snapshot(staged=True)[0].changed


def test_check_names_the_changed_file_and_the_fix(cli):
    cli("snapshot")
    cli("snapshot", "--check")
    write("api/GEMINI.md", "new")
    message = "AGENTS.md is stale: api/GEMINI.md changed. Run `gemmamem snapshot`."
    assert message in cli("snapshot", "--check", code=1).stderr


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("GEMINI.md", "rule\n\n@AGENTS.md\n"),
        (".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}'),
    ],
)
def test_a_snapshot_that_gemini_cli_reads_too_stays_stable(space, warnings, path, text):
    write(path, text)
    assert [space.snapshot()[0].changed for _ in range(2)] == [True, False]
    assert "twice" in warnings[0]
    assert space.context().count("## Project") == 1


@pytest.mark.parametrize(
    ("name", "link", "reason"),
    [
        ("AGENTS.md", "GEMINI.md", "same file"),
        ("GEMINI.md", None, "same file"),
        ("AGENTS.md", "../out.md", "outside"),
        ("../out.md", None, "in the project"),
        (".git/x.md", None, "into .git"),
        ("Makefile", None, "Markdown"),
    ],
)
def test_a_dangerous_path_is_refused(space, tmp_path, name, link, reason):
    write(".gemmamem.toml", f'snapshots = ["{name}"]')
    if link:
        os.symlink(link, name)
    before = files_below(tmp_path)
    with pytest.raises(GemmamemError, match=reason):
        space.snapshot()
    assert files_below(tmp_path) == before


def test_lines_typed_into_the_block_are_saved_under_git(space, repo, warnings):
    space.snapshot()
    commit(repo)
    write("AGENTS.md", read("AGENTS.md").replace("- shared", "- shared\n- typed here"))
    write("GEMINI.md", section("other"))
    space.snapshot()
    [saved] = (repo / ".git/gemmamem").glob("*.md")
    assert read(saved) == "- typed here\n" and saved.name in warnings[0]


@pytest.mark.parametrize("staged", [False, True])
def test_a_deleted_memory_is_not_saved_as_if_typed(space, repo, warnings, staged):
    first, second = (space.add(f"MARKER {n}", scope="project").memory for n in (1, 2))
    space.snapshot()
    git(repo, "add", "-A")
    for memory, from_index in ((first, False), (second, staged)):
        space.delete(memory.id)
        git(repo, "add", "GEMINI.md")
        space.snapshot(staged=from_index)
    kept = files_below(repo / ".git/gemmamem")
    assert not warnings and kept and not any(b"MARKER" in data for data in kept.values())


def test_untracked_sources_are_named(space, repo, warnings):
    write("GEMINI.md", "@notes.md\n")
    space.snapshot()
    commit(repo)
    write("notes.md", "draft")
    write("scratch/GEMINI.md", "draft")
    space.snapshot()
    assert [warning.split()[0] for warning in warnings] == ["scratch/GEMINI.md", "notes.md"]


@pytest.mark.parametrize(
    "damaged",
    [
        f"{BEGIN}\n<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n{END}\n",
        f"<<<<<<< a\n{BEGIN}\nx\n{END}\n||||||| o\n=======\n{BEGIN}\ny\n{END}\n>>>>>>> b\n",
    ],
)
def test_conflict_markers_are_mended(space, damaged):
    space.snapshot()
    good = read("AGENTS.md")
    write("AGENTS.md", damaged)
    space.snapshot()
    assert read("AGENTS.md") == good


def test_a_large_snapshot_warns_of_codex(space, warnings):
    write("GEMINI.md", "word " * 7000)
    space.snapshot()
    assert "32 KiB" in warnings[0]


def test_staged_symlinks_and_imports_are_read_from_the_index(space, repo):
    write("docs/rules.md", "staged rules\n\n@more.md")
    write("a/more.md", "staged import")
    os.symlink("../docs/rules.md", "a/GEMINI.md")
    git(repo, "add", "-A")
    write("a/more.md", "unstaged")
    space.snapshot(staged=True)
    assert "staged rules\n\nstaged import" in git(repo, "show", ":AGENTS.md")


def test_several_blocks_become_one_in_one_run(space):
    block = f"{BEGIN}\n{END}\n"
    write("AGENTS.md", f"{block}- a\n{block}  ```\n{block}")
    assert [space.snapshot()[0].changed for _ in range(2)] == [True, False]


def test_a_committed_line_is_named_if_it_was_typed_and_not_if_it_was_generated(
    space, repo, warnings
):
    write("notes.md", "# Notes\nImported line\n")
    write("GEMINI.md", "@notes.md\n\n" + section("shared <!-- pinned -->"))
    space.snapshot()
    write("AGENTS.md", read("AGENTS.md").replace("- shared", "- shared\n- typed here"))
    commit(repo)
    shutil.rmtree(repo / ".git/gemmamem")  # As in a teammate's clone.
    write("GEMINI.md", section("other"))
    commit(repo)
    space.snapshot()
    [saved] = (repo / ".git/gemmamem").glob("*.md")
    assert read(saved) == "- typed here\n" and saved.name in warnings[-1]


@pytest.mark.parametrize(
    ("edited", "cloned", "cause"),
    [
        ("GEMINI.md", False, ": GEMINI.md changed."),
        ("AGENTS.md", False, ": its generated part was edited by hand."),
        ("AGENTS.md", True, ": its generated part was edited by hand."),
        ("GEMINI.md", True, ": either GEMINI.md changed, or"),
    ],
)
def test_check_blames_only_what_it_knows_to_have_changed(space, repo, edited, cloned, cause):
    space.snapshot()
    commit(repo)
    if cloned:
        shutil.rmtree(repo / ".git/gemmamem")
    write(edited, read(edited).replace("- shared", "- changed"))
    with pytest.raises(GemmamemError, match=cause):
        space.snapshot(check=True)


OF_0_2_0 = (
    f"{BEGIN}\n\n## Project: `GEMINI.md`\n\nApplies to the whole project.\n\n"
    f"### Gemini Added Memories\n- shared\n\n{END}\n"
)


def test_a_snapshot_of_0_2_0_passes_and_stays_until_its_text_changes(space, repo):
    write("AGENTS.md", OF_0_2_0)
    commit(repo)
    for staged in (False, True):
        space.snapshot(check=True, staged=staged)
        assert not space.snapshot(staged=staged)[0].changed
    assert space.check() == []
    memory = space.add("new", scope="project").memory
    assert read("AGENTS.md").startswith(f"{BEGIN}\n\n<!-- prettier-ignore-start -->\n\n## ")
    space.remove(memory.id)
    assert read("AGENTS.md") == OF_0_2_0


@pytest.mark.git
def test_typed_code_is_saved_whole(space, repo):
    space.snapshot()
    code = "```js\nif (a) {\n}\nif (b) {\n}\n```\n"
    write("AGENTS.md", read("AGENTS.md").replace("- shared\n", f"- shared\n\n{code}"))
    space.snapshot()
    assert [read(path) for path in repo.glob(".git/gemmamem/*.md")] == [code]
