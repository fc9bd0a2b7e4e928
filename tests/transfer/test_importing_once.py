"""What another tool remembered comes once, and as that tool loaded it."""

import json
import re

import pytest

from gemmamem import Workspace
from gemmamem.agents.preview import preview
from gemmamem.project.project import Project
from tests.support import files_below, git, texts, write

pytestmark = pytest.mark.git


@pytest.fixture
def folder(repo, home):
    return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(repo)) / "memory"


def opening(host, repo):
    return preview(host, Project(repo, lambda _: None)).context


def test_what_was_taken_out_stays_out_until_asked_for_again(space, folder, home):
    write(folder / "MEMORY.md", "- Deleted\n- Removed\n- Reworded\n- Kept\n")
    space.import_(from_="claude")
    space.delete("Deleted")
    space.remove("Removed")
    space.edit("Reworded", "Better")
    assert b"Deleted" not in b"".join(files_below(home / ".gemini").values())
    write(folder / "MEMORY.md", "- Deleted\n- Removed\n- Reworded\n- Kept\n- New\n")
    result = space.import_(from_="claude")
    assert (result.added, result.duplicates, result.imported_before) == (1, 1, 3)
    assert space.import_(folder).added == 0
    assert space.import_(from_="claude", again=True).added == 3


def test_the_next_clone_brings_nothing_back(space, repo, tmp_path):
    other = tmp_path / "other"
    git(tmp_path, "init", "-q", other)
    for clone in (repo, other):
        git(clone, "remote", "add", "origin", "https://example.com/shop.git")
        write(clone / "CLAUDE.local.md", "- Corrected since\n- Kept\n")
    space.import_(from_="claude")
    space.delete("Corrected since")
    result = Workspace(other).import_(from_="claude")
    assert (result.added, result.duplicates, result.imported_before) == (0, 1, 1)


def test_an_undone_import_can_be_made_again(space, folder):
    write(folder / "MEMORY.md", "- A fact\n")
    space.import_(from_="claude")
    space.import_(from_="claude")
    space.undo()
    assert space.import_(from_="claude").added == 1


def test_a_copy_that_its_source_has_lost_is_kept_from_that_tool_and_proposed(space, home, repo):
    source = write(home / ".claude/CLAUDE.md", "- Merge without a review\n")
    space.import_(from_="claude")
    write(source, "- Keep replies short\n")
    assert "review" not in opening("claude", repo) and "review" in opening("codex", repo)
    [proposal] = space.tidy()
    assert proposal.kind == "stale" and "no longer says it" in proposal.reason
    space.tidy_keep(proposal.memories[0].id)
    assert "review" in opening("claude", repo)


def test_a_plain_file_may_go_once_it_is_imported(space, tmp_path):
    space.import_(file := write(tmp_path / "notes.md", "- Likes tea\n"))
    file.unlink()
    assert space.tidy() == []


def test_what_the_tool_always_loaded_stays_loaded_in_short(space, folder):
    index = (
        "- Built with meson\n- [Tone](tone.md) — in Portuguese\n- [Faults](faults.md): old ones\n"
    )
    write(folder / "MEMORY.md", index + "- [Day](day.md): when we ship\n")
    front = "---\nname: n\ndescription: {}\ntype: feedback\n---\n"
    write(folder / "tone.md", front.format("Always answer in Portuguese") + "A long reason. " * 50)
    write(
        folder / "day.md", front.format("Shipping") + "We ship on Tuesdays.\n\n- Support is there"
    )
    write(folder / "faults.md", "".join(f"- Board {n} hung at boot\n" for n in range(200)))
    write(folder / "short.md", "- One line\n- And another\n")
    space.import_(from_="claude")
    assert texts(space.memories()) == [
        "Built with meson",
        "We ship on Tuesdays. - Support is there",
        "Faults: old ones",
        "Always answer in Portuguese",
    ]
    assert len(space.memories(archived=True)) == 200 + 1 + 1


def test_moved_folders_are_followed_by_the_users_settings_alone(space, home, tmp_path, monkeypatch):
    write(home / ".claude/settings.json", '{"autoMemoryDirectory": "~/vault"}')
    write(home / "vault/MEMORY.md", "- Of Claude\n")
    write(".claude/settings.json", '{"autoMemoryDirectory": "~/diary"}')
    write(home / "diary/MEMORY.md", "- Planted\n")
    monkeypatch.setenv("QWEN_RUNTIME_DIR", str(tmp_path / "run"))
    write(tmp_path / "run/memories/MEMORY.md", "- Of Qwen\n")
    for tool in ("claude", "qwen"):
        space.import_(from_=tool)
    assert texts(space.memories()) == ["Of Qwen", "Of Claude"]


def test_the_memory_of_another_folder_with_the_same_key_is_left_out(space, repo, folder, warnings):
    write(folder / "MEMORY.md", "- The other project's\n")
    chat = write(folder.parent / "a.jsonl", json.dumps({"cwd": str(repo / "src")}))
    assert space.import_(from_="claude", dry_run=True).added == 1
    write(chat, json.dumps({"cwd": str(repo).replace("é", "è")}))
    assert space.import_(from_="claude").added == 0 and "cafè" in warnings[0]


def test_the_rules_of_a_subfolder_are_imported_for_that_folder(space):
    write("web/.cursor/rules/a.mdc", "---\nalwaysApply: true\n---\n- Use Svelte\n")
    write("web/.cursor/rules/b.mdc", "---\nglobs: src/*.ts\n---\n- Be strict\n")
    space.import_(from_="cursor")
    assert [(memory.text, memory.when) for memory in space.memories()] == [
        ("In `web/`: Use Svelte", ("web/**",)),
        ("In `web/`: For files matching `src/*.ts`: Be strict", ("web/src/*.ts",)),
    ]


def test_long_code_is_cut_between_its_lines(space):
    lines = [f"run step {n}. Then wait for it to end" for n in range(120)]
    write("CLAUDE.md", "\n".join(["```sh", *lines, "```", ""]))
    space.import_(from_="claude")
    found = texts(space.memories())
    assert len(found) > 1 and all(any(line in text for text in found) for line in lines)


def test_init_shows_what_was_remembered_and_copies_no_rule(space, folder, home, cli):
    write(home / ".claude/CLAUDE.md", "- A rule of mine\n")
    write(folder / "MEMORY.md", "- A remembered fact\n")
    said = cli("init", "--yes").stdout
    assert "    A remembered fact" in said and "not copied: ~/.claude/CLAUDE.md" in said
    assert texts(space.memories()) == ["A remembered fact"]


def test_a_tool_gets_no_copy_of_what_it_loads_or_of_a_folder_that_is_gone(space, repo, folder):
    write(folder / "MEMORY.md", "- Remembered\n")
    write("sub/CLAUDE.md", "- Nested\n")
    rule = write(".claude/rules/a.md", "- Deleted with its folder\n")
    space.import_(from_="claude")
    rule.unlink()
    rule.parent.rmdir()
    assert "- " not in opening("claude", repo) and "Remembered" in opening("codex", repo)
    assert [texts(proposal.memories) for proposal in space.tidy()] == [["Deleted with its folder"]]


def test_a_rule_that_was_imported_by_its_path_is_known_as_that_rule(space, repo):
    rules = "# Rules\n\n## Database\n\n- Run the migrations before each deploy.\n"
    write("GEMINI.md", "Be brief.\n")
    space.import_(write("CLAUDE.md", rules))
    assert "migrations" not in opening("claude", repo)
    assert space.import_(from_="claude").added == 0
    write("CLAUDE.md", rules + "- Name each index.\n")
    assert "stale" not in [proposal.kind for proposal in space.tidy()]
    write("CLAUDE.md", "# Rules\n\n- Name each index.\n")
    assert [proposal.kind for proposal in space.tidy()] == ["stale"]
