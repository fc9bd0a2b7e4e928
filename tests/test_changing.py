import os
import shutil
import threading

import pytest

from gemmamem import AmbiguousError, FileError, NotFoundError, RefusedError, Workspace
from gemmamem.disk import writing
from gemmamem.stores.users import folder_name
from gemmamem.text.facts import fact_id
from tests.support import HEADING, TOKEN, commit, files_below, git, read, section, texts, write

MULTI = "* Two lines <!-- 2026/1/2 by me -->  \r\n    - and a child\r\n"
FILE = f"\ufeff# Mine\r\n\r\n{HEADING[:-1]}\r\n* By hand\r\n{MULTI}\r\nEnd"
HAND, TWO = fact_id("By hand"), fact_id("Two lines - and a child")


def test_edits_touch_no_other_byte(cli, repo):
    write("GEMINI.md", FILE)
    cli("edit", HAND[:4].upper(), "Use", "@a/b")
    assert read("GEMINI.md") == FILE.replace("By hand", r"Use \@a/b")
    write("GEMINI.md", FILE)
    cli("edit", HAND, "--pin", "--category", "Work")
    assert read("GEMINI.md") == FILE.replace("By hand", "By hand <!-- #work pinned -->")
    cli("edit", HAND, "--no-pin", "--category", "")
    assert read("GEMINI.md") == FILE
    assert "Two lines" in cli("forget", TWO).stdout
    assert read("GEMINI.md") == FILE.replace(MULTI, "")


def test_the_editor_gets_a_memorys_own_lines(cli, repo, monkeypatch):
    write("GEMINI.md", FILE)
    monkeypatch.setenv("VISUAL", "sed -i.bak s/child/kid/")
    cli("edit", TWO)
    assert read("GEMINI.md") == FILE.replace("child", "kid").replace("-->  ", "-->")


def test_an_edit_may_not_make_a_duplicate_or_a_secret(space):
    write("GEMINI.md", section("a", "b"))
    for text, cause in [("B.", "already"), (TOKEN, "GitHub")]:
        with pytest.raises(RefusedError, match=cause):
            space.edit(fact_id("a"), text)


def test_a_move_keeps_the_lines_and_the_stamp(space, global_file):
    write("GEMINI.md", FILE)
    space.move(TWO, scope="global")
    assert read(global_file) == f"{HEADING}- Two lines <!-- 2026/1/2 by me -->\n    - and a child\n"
    assert read("GEMINI.md") == FILE.replace(MULTI, "")


def test_a_move_from_a_read_only_file_changes_nothing(space, global_file):
    write("GEMINI.md", FILE).chmod(0o444)
    with pytest.raises(FileError, match="read-only"):
        space.move(HAND, scope="global")
    assert not global_file.exists()


def test_a_deletion_does_not_turn_prose_into_a_heading(space):
    write("GEMINI.md", f"{HEADING}Intro\n- a\n---\n")
    space.delete(fact_id("a"))
    assert read("GEMINI.md") == f"{HEADING}Intro\n\n---\n"


@pytest.mark.parametrize("command", ["delete", "archive", "restore", "move --scope global"])
def test_one_unknown_id_changes_nothing(cli, repo, tmp_path, command):
    write("GEMINI.md", FILE)
    before = files_below(tmp_path)
    assert "0000" in cli(*command.split(), HAND, "0000", code=1).stderr
    assert files_below(tmp_path) == before


def test_an_id_is_looked_up_near_first_and_several_matches_are_refused(space, global_file):
    for path in (global_file, "GEMINI.md", "a/GEMINI.md", "b/GEMINI.archive.md"):
        write(path, section("x"))
    write("a/GEMINI.md", section("x", "far"))
    assert texts(space.delete(fact_id("far"))) == ["far"]
    with pytest.raises(AmbiguousError, match=r"(?s)~/.gemini/GEMINI.md:2.* GEMINI.md:2"):
        space.delete(fact_id("x"))
    assert [m.scope for m in space.delete(fact_id("x"), in_="~/.gemini/GEMINI.md")] == ["global"]
    assert len(space.delete(fact_id("x"), everywhere=True)) == 3
    with pytest.raises(NotFoundError):
        space.delete(fact_id("x"))


def test_a_line_picks_one_of_two_equal_bullets(space):
    write("GEMINI.md", section("x", "y", "x"))
    space.delete(fact_id("x"), in_="GEMINI.md:4")
    assert read("GEMINI.md") == section("x", "y")


def test_delete_leaves_no_copy_anywhere(space, home, global_file, tmp_path):
    write(global_file, section("MARKER", "stays"))
    write(global_file.with_name("GEMINI.archive.md"), section("MARKER"))
    live = {}
    for name in ("fine", "broken", "gone"):
        write(tmp_path / name / "GEMINI.md")
        live[name] = Workspace(tmp_path / name).refresh()
    write(tmp_path / "broken/GEMINI.md", b"\xff")
    shutil.rmtree(tmp_path / "gone")
    space.refresh()
    assert len(space.delete(fact_id("MARKER"))) == 2
    assert not any(b"marker" in data.lower() for data in files_below(home).values())
    assert "stays" in read(live["fine"])


def test_clear_asks_keeps_prose_and_names_what_remains(cli, space):
    file = space.add("MARKER", scope="private").memory.file
    space.add("MARKER too", scope="private", on_demand=True)
    write(file, "My prose\n\n" + read(file))
    write(file.with_name("notes.md"))
    assert "--yes" in cli("clear", "--scope", "private", code=1).stderr
    said = cli("clear", "--scope", "private", "--yes").stdout
    assert "notes.md" in said and "keeps its other text" in said
    assert read(file) == f"My prose\n\n{HEADING}"
    assert sorted(os.listdir(file.parent)) == ["MEMORY.md", "notes.md"]


def test_past_the_limit_the_oldest_go_to_the_archive(space, global_file, monkeypatch, warnings):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "4")
    stamps = [
        "hand",
        "b <!-- 2026-02-01 -->",
        "a <!-- 2026-01-01 -->",
        "p <!-- 2020-01-01 pinned -->",
    ]
    write(global_file, section(*stamps))
    evicted = [texts(space.add(word, pin=True).evicted) for word in "wxyz"]
    assert evicted == [["a"], ["b"], ["hand"], []]
    assert read(global_file.with_name("GEMINI.archive.md")) == section(*stamps[2::-1])
    assert "pinned memories stay" in warnings[0]


def test_a_projects_file_only_warns_of_the_limit(space, monkeypatch, warnings):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "1")
    space.add_many(["a", "b"], scope="project")
    assert texts(space.memories()) == ["a", "b"] and "team" in warnings[0]


def test_a_crash_between_the_two_writes_destroys_nothing(space, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "1")
    space.add("old")
    replace = writing.replace

    def only_archives(path, *rest):
        if "archive" not in path.name:
            raise KeyboardInterrupt
        return replace(path, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "replace", only_archives)
        space.add("new")
    assert texts(space.memories()) == ["old"]
    space.add("new")
    assert (texts(space.memories()), texts(space.memories(archived=True))) == (["new"], ["old"])


def test_an_on_demand_fact_costs_nothing_until_it_is_added_again(space):
    assert space.add("rare", on_demand=True, category="ops").memory.archived
    assert space.add("rare", on_demand=True).status == "duplicate"
    assert (space.context(), space.stats().archived) == ("", 1)
    memory = space.add("Rare.").memory
    assert (memory.archived, memory.category, space.stats().archived) == (False, "ops", 0)


def test_the_archive_of_an_ignored_file_is_ignored(space, repo):
    write(".gitignore", "GEMINI.md\n")
    write("my dir/GEMINI.md", section("x"))
    commit(repo)
    space.archive(fact_id("x"))
    assert git(repo, "status", "--porcelain") == ""
    assert texts(space.memories(all=True, archived=True)) == ["x"]


def test_add_shows_similar_memories_and_how_to_replace_one(cli, repo):
    write("GEMINI.md", section("Use npm", "Deploys go out on Fridays", "回答は日本語で書く"))
    said = cli("add", "Use pnpm, not npm").stderr
    assert f"gemmamem delete {fact_id('Use npm')}" in said and "Deploys" not in said
    assert "gemmamem move" in said
    assert "日本語で書く" in cli("add", "--scope", "project", "回答は日本語で").stderr
    assert "Similar" not in cli("add", "Use tabs").stderr


def test_no_user_name_reaches_another_store():
    names = [
        "ana",
        "Ana",
        "ana.",
        "%41na",
        "é",
        "e\u0301",
        "nul",
        "a:1",
        "12",
        "a@b.c",
        "Z" * 99,
        "Z" * 98,
    ]
    folders = [folder_name(name) for name in names]
    assert len({folder.lower().rstrip(". ") for folder in folders}) == len(names)
    assert all(folder.isascii() and len(folder) < 256 for folder in folders)
    assert "nul" not in folders and "a@b.c" in folders
    for name in ["", "..", "a/b", "a\\b", "a\n", "x" * 300]:
        with pytest.raises(RefusedError):
            folder_name(name)


def test_a_users_store_stands_alone_and_clears_without_trace(space, home):
    space.add("everyone's")
    mine = space.add("mine", user="ana@example.com").memory
    assert texts(space.memories(user="ana@example.com")) == ["mine"]
    assert texts(space.memories()) == ["everyone's"]
    for user in (None, "bo"):
        with pytest.raises(NotFoundError):
            space.delete(mine.id, user=user)
    space.archive(mine.id, user="ana@example.com")
    assert texts(space.clear(user="ana@example.com").deleted) == ["mine"]
    assert os.listdir(home / ".gemini/gemmamem/users") == []


def test_opposite_moves_adds_and_deletes_neither_lose_nor_deadlock(space):
    ids = {
        scope: [
            r.memory.id for r in space.add_many([f"{scope} {n}" for n in range(20)], scope=scope)
        ]
        for scope in ("global", "project", "private")
    }
    jobs = [
        lambda: [space.move(id, scope="project") for id in ids["global"]],
        lambda: [space.move(id, scope="global") for id in ids["project"]],
        lambda: [space.delete(id) for id in ids["private"]],
        lambda: [space.add(f"new {n}") for n in range(20)],
    ]
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    homes = {"global": "project", "project": "global", "new": "global"}
    expected = [(f"{word} {n}", scope) for word, scope in homes.items() for n in range(20)]
    assert sorted((m.text, m.scope) for m in space.memories()) == sorted(expected)


@pytest.mark.parametrize(("command", "code"), [("archive", 1), ("restore", 0)])
def test_an_archive_that_is_its_own_file_destroys_nothing(cli, repo, command, code):
    write("GEMINI.md", section("a"))
    os.symlink("GEMINI.md", "GEMINI.archive.md")
    assert "symlink" in cli(command, fact_id("a"), code=code).stderr
    assert read("GEMINI.md") == section("a")


def test_an_ignored_file_does_not_archive_into_a_tracked_one(space, repo):
    write(".gitignore", "local.md")
    write("GEMINI.archive.md")
    os.symlink(write("local.md", section("mine")).name, "GEMINI.md")
    commit(repo)
    with pytest.raises(FileError, match="tracked"):
        space.archive(fact_id("mine"))
    assert git(repo, "status", "--porcelain") == "" and "mine" in read("local.md")


def test_a_file_with_two_names_has_one_archive(space, repo):
    write(".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')
    os.symlink(write("AGENTS.md").name, "GEMINI.md")
    space.add("later", target=repo / "GEMINI.md", on_demand=True)
    assert texts(space.memories(archived=True)) == ["later"]


def test_a_move_onto_a_duplicate_hands_over_the_stamp(space, global_file):
    write(global_file, section("a <!-- 2026-01-01 10:00 #x pinned -->"))
    write("GEMINI.md", section("A."))
    space.move(fact_id("a"), in_=global_file, scope="project")
    assert read("GEMINI.md") == section("A. <!-- 2026-01-01 10:00 #x pinned -->")


def test_the_editor_leaves_a_hand_written_import_alive(space):
    write("GEMINI.md", section("Follow @./a.md alwys <!-- TODO -->"))
    space.edit(space.memories()[0].id, editor=lambda text: text.replace("alwys", "always"))
    assert read("GEMINI.md") == section("Follow @./a.md always <!-- TODO -->")


def test_erasing_reaches_documents_that_are_stale_or_left_behind(
    space, home, global_file, tmp_path
):
    write(tmp_path / "old/GEMINI.md", section("MARKER one"))
    Workspace(tmp_path / "old").refresh()
    Workspace((tmp_path / "old").rename(tmp_path / "new")).delete(fact_id("MARKER one"))
    write(global_file, section("MARKER two"))
    space.refresh()
    write(global_file)
    space.clear(scope="global")
    assert not any(b"MARKER" in data for data in files_below(home).values())


def test_delete_fails_rather_than_leave_a_copy_in_an_unreadable_archive(space):
    write("GEMINI.md", section("a"))
    write("GEMINI.archive.md", section("a").encode() + b"\xe9")
    with pytest.raises(FileError, match="UTF-8"):
        space.delete(fact_id("a"))


def test_a_duplicate_says_that_its_pin_was_not_applied(space, warnings):
    space.add("a")
    assert not space.add("a", pin=True).memory.pinned and "Edit it" in warnings[0]


def test_a_mistyped_filter_is_an_error_not_an_empty_answer(space):
    for call in (lambda: space.export(scope="nope"), lambda: space.memories(source="auto")):
        with pytest.raises(RefusedError):
            call()
