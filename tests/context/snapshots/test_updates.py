import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gemmamem import FileError, Workspace
from gemmamem.markdown.entry import fact_id
from tests.support import commit, files_below, git, read, run, section, write

SECRET = "Bob is on a performance plan"


@pytest.fixture(autouse=True)
def shared(space, repo):
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md", "docs/RULES.md"]\n')
    write("GEMINI.md", section(SECRET, "Uses pnpm"))
    write("api/GEMINI.md", "@style.md\n\n" + section("Port 80"))
    write("api/style.md", "Short names\n")
    space.snapshot()
    commit(repo)


def type_in(line="- typed here"):
    write("AGENTS.md", read("AGENTS.md").replace("- Uses pnpm\n", f"- Uses pnpm\n{line}\n"))


def saved_text(repo):
    return b"".join(files_below(repo / ".git/gemmamem").values()).decode()


@pytest.mark.parametrize("cloned", [False, True])
@pytest.mark.parametrize(
    "words",
    [
        ("remove", fact_id(SECRET)),
        ("delete", fact_id(SECRET)),
        ("archive", fact_id(SECRET)),
        ("edit", fact_id(SECRET), "Bob is fine"),
        ("move", fact_id(SECRET), "--scope", "private"),
        ("clear", "--scope", "project", "--yes"),
    ],
)
def test_a_change_reaches_every_snapshot(cli, repo, words, cloned):
    if cloned:
        shutil.rmtree(repo / ".git/gemmamem")
    assert "AGENTS.md" not in cli(*words).stderr
    assert SECRET not in read("AGENTS.md") + read("docs/RULES.md") + saved_text(repo)
    cli("snapshot", "--check")
    assert git(repo, "diff", "--cached") == ""


def test_an_undo_leaves_the_snapshot_as_committed(cli, repo):
    cli("add", "--scope", "project", "New")
    assert "- New" in read("AGENTS.md")
    cli("undo")
    assert git(repo, "status", "--porcelain") == ""


def test_a_change_made_from_another_project_reaches_them(repo, tmp_path):
    Workspace(write(tmp_path / "other/GEMINI.md").parent).add("New", target=repo / "GEMINI.md")
    assert "- New" in read("AGENTS.md")


def test_a_project_without_git_follows_too(space, repo):
    shutil.rmtree(repo / ".git")
    space.delete(fact_id(SECRET))
    assert SECRET not in read("AGENTS.md") and "Port 80" in read("AGENTS.md")


def test_a_personal_or_ignored_change_leaves_a_stale_snapshot_alone(space, warnings):
    write(".gitignore", "web/GEMINI.md\n")
    write("web/GEMINI.md")
    type_in()
    before = read("AGENTS.md")
    for route in ({"scope": "global"}, {"scope": "private"}, {"for_": "web"}):
        space.delete(space.add("MARKER", **route).memory.id)
    assert read("AGENTS.md") == before and not warnings


def test_no_untracked_or_ignored_text_gets_in(space):
    write(".gitignore", "local.md\n")
    for name in ("local.md", "draft.md", "scratch/GEMINI.md", ".gemini/GEMINI.md"):
        write(name, "MARKER")
    write("GEMINI.md", "@local.md\n\n@draft.md\n\n" + read("GEMINI.md"))
    write("web/GEMINI.md", "@../draft.md\n")
    space.add("In a new file", for_="web")
    assert "In a new file" in read("AGENTS.md") and "MARKER" not in read("AGENTS.md")


def test_a_tracked_link_brings_no_untracked_text(space, repo):
    os.mkdir("web")
    os.symlink("../draft.md", "web/GEMINI.md")
    commit(repo)
    write("draft.md", "MARKER")
    space.add("New", scope="project")
    assert "- New" in read("AGENTS.md") and "MARKER" not in read("AGENTS.md")


def test_a_new_file_keeps_its_part_until_it_is_edited_by_hand(space, warnings):
    write("web/GEMINI.md")
    space.add("In a new file", for_="web")
    space.add("One", scope="project")
    assert "In a new file" in read("AGENTS.md") and not warnings
    write("web/GEMINI.md", read("web/GEMINI.md") + "- MARKER\n")
    space.add("Two", scope="project")
    assert "- Two" in read("AGENTS.md") and "MARKER" not in read("AGENTS.md")
    assert warnings == ["web/GEMINI.md has left the snapshot, since git does not track it."]


def test_a_label_in_the_block_does_not_fetch_an_untracked_file(space, repo):
    label = "## Directory: `scratch/GEMINI.md`\n\nApplies to `scratch/` and below.\n\n"
    write("AGENTS.md", read("AGENTS.md").replace("## Directory", label + "## Directory"))
    commit(repo)
    write("scratch/GEMINI.md", "MARKER")
    space.add("New", scope="project")
    assert "- New" in read("AGENTS.md") and "MARKER" not in read("AGENTS.md")


OBSTACLES = {
    "typed": lambda repo: type_in(),
    "typed and committed": lambda repo: (type_in(), commit(repo)),
    "absent": lambda repo: os.remove("api/GEMINI.md"),
    "absent import": lambda repo: os.remove("api/style.md"),
    "unreadable": lambda repo: write("api/style.md", b"\xff"),
    "sparse": lambda repo: git(repo, "sparse-checkout", "set", "docs"),
    "never ends": lambda repo: write("AGENTS.md", read("AGENTS.md").replace("gemmamem:end", "")),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_snapshot_that_cannot_follow_is_left_and_named(cli, repo, obstacle):
    OBSTACLES[obstacle](repo)
    before = read("AGENTS.md")
    assert "AGENTS.md was not updated" in cli("add", "--scope", "project", "New").stderr
    said = cli("delete", fact_id(SECRET), code=1).stderr
    assert "AGENTS.md may still hold the text" in said and SECRET not in read("GEMINI.md")
    assert "AGENTS.md" in cli("clear", "--scope", "project", "--yes", code=1).stderr
    assert read("AGENTS.md") == before


def test_one_snapshot_that_is_left_does_not_hold_the_other_back(space):
    type_in()
    with pytest.raises(FileError, match=r"AGENTS\.md:\d+ was typed"):
        space.delete(fact_id(SECRET))
    assert SECRET not in read("docs/RULES.md")


def test_an_edit_without_history_only_warns(space, monkeypatch, warnings):
    monkeypatch.setenv("GEMMAMEM_HISTORY_DAYS", "0")
    type_in()
    space.edit(fact_id(SECRET), "Bob is fine")
    assert "AGENTS.md was not updated" in warnings[0]


def test_a_sparse_checkout_with_every_source_follows(space, repo, warnings):
    git(repo, "sparse-checkout", "set", "api")
    space.delete(fact_id(SECRET))
    assert SECRET not in read("AGENTS.md") and not os.path.exists("docs")
    assert warnings == ["docs/RULES.md was not updated: it is not in the working tree."]


def test_a_typed_line_that_is_then_saved_as_a_memory_is_no_obstacle(space, warnings):
    type_in()
    space.add("typed here", scope="project")
    space.snapshot(check=True)
    assert not warnings


def test_a_block_that_was_stale_when_pulled_follows(space, repo, warnings):
    for port in (81, 82):
        write("api/GEMINI.md", section(f"Port {port}"))
        write("AGENTS.md", f"Prose {port}\n\n" + read("AGENTS.md"))
        commit(repo)
    shutil.rmtree(repo / ".git/gemmamem")
    space.add("New", scope="project")
    assert "Port 82" in read("AGENTS.md") and not warnings


def test_deleted_text_is_not_saved_with_the_typed_lines_later(space, repo):
    memory = space.add("MARKER never committed", scope="project").memory
    shutil.rmtree(repo / ".git/gemmamem")
    type_in()
    with pytest.raises(FileError):
        space.delete(memory.id)
    space.snapshot()
    assert "typed here" in saved_text(repo) and "MARKER" not in saved_text(repo) + read("AGENTS.md")


@pytest.mark.parametrize("scope", ["project", "private"])
def test_delete_reaches_a_typed_line_that_was_saved(space, repo, scope):
    type_in("- MARKER has a\n  long story\n- Never npm")
    space.snapshot()
    for text in ("MARKER has a long story", "npm"):
        space.delete(space.add(text, scope=scope).memory.id)
    assert [read(path) for path in repo.glob(".git/gemmamem/*.md")] == ["- Never npm\n"]


def test_deleting_what_only_history_holds_mends_the_snapshot(space):
    before = read("AGENTS.md")
    space.remove(fact_id(SECRET))
    write("AGENTS.md", before)
    space.delete(fact_id(SECRET))
    assert SECRET not in read("AGENTS.md")


def test_racing_commands_leave_it_fresh(space, repo, warnings):
    def change(number):
        own = Workspace(repo, on_warning=warnings.append)
        own.add(f"Stays {number}", for_="api" if number % 2 else ".")
        own.remove(own.add(f"Goes {number}", scope="project").memory.id)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(change, range(4)))
    space.snapshot(check=True)
    assert not warnings


def test_a_project_without_snapshots_loads_none_of_this():
    write(".gemmamem.toml", "extract = false\n")
    words = ("-Ximporttime", "-m", "gemmamem", "add", "--scope", "project", "New")
    loaded = run(sys.executable, *words).stderr
    assert "gemmamem.memories.transaction" in loaded
    assert not any(name in loaded for name in ("snapshot", "typed_lines", "git_index"))
