import json
import os
import shutil

import pytest

from gemmamem import RefusedError, Workspace
from gemmamem.text.generated import BEGIN, END
from gemmamem.text.tokens import estimate_tokens
from tests.support import FIXTURES, commit, git, read, section, write

SHOP = """\
## Global: `~/.gemini/GEMINI.md`

Applies to every project.

### How I work

Answer briefly, and show the command before you run it.

#### Gemini Added Memories
- Prefers pnpm to npm
- Works in the Lisbon time zone

## Project: `GEMINI.md`

Applies to the whole project.

### Shop

An online shop: an HTTP API and a web front end.

#### Style

Name a test after the behaviour that it checks.

#### Gemini Added Memories
- Deploys go out on Fridays
- Prices are whole cents, never floats

## Directory: `packages/api/GEMINI.md`

Applies to `packages/api/` and below.

### API

Run the tests with `pytest -q`.

#### Gemini Added Memories
* Errors are returned as problem+json
"""


def test_the_chain_merges_into_a_document_that_reads_well(cli, repo, home):
    shutil.copytree(FIXTURES / "home", home, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "shop", repo, dirs_exist_ok=True)
    assert cli("context", "packages/api").stdout == SHOP
    assert (
        json.loads(cli("-C", "packages/api", "context", "--format", "json").stdout)["context"]
        == SHOP
    )


def body(space):
    return space.context(all=True).split("Applies to the whole project.\n\n")[1]


def test_imports_are_inlined_once_and_never_from_code(space):
    write("GEMINI.md", "- See @a.md now\n- Ask @alice\n\n~~~\n@b.md\n~~~\n`x @b.md`\n\n@a.md\n")
    write("a.md", "---\nkey: 1\n---\nA\n=\n@GEMINI.md\n")
    write("b.md", "B")
    assert body(space) == (
        "- See a.md now\n- Ask @alice\n\n### A\nSee `GEMINI.md`.\n\n"
        "~~~\n@b.md\n~~~\n`x @b.md`\n\nSee `a.md`.\n"
    )


def test_an_import_in_a_link_definition_is_inlined(space):
    write("GEMINI.md", "[a]:\n@a.md\n")
    write("a.md", "A")
    assert body(space) == "[a]:\na.md\n\nA\n"


def test_imports_stop_five_deep(space, warnings):
    for number, name in enumerate(["GEMINI", *"abcdef"]):
        write(f"{name}.md", f"level{number}\n\n@{'abcdefg'[number]}.md\n")
    assert body(space).endswith("level5\n\n@f.md\n")
    assert "limit is 5" in warnings[0]


def test_imports_that_multiply_are_refused(space):
    for name, following in zip(["GEMINI", *"abcd"], "abcde", strict=True):
        write(f"{name}.md", f"@{following}.md " * 200)
    write("e.md", "x")
    with pytest.raises(RefusedError, match="32 MiB"):
        space.context(format="gemini")


@pytest.mark.parametrize(("opening", "closer"), [("````sh", "````"), ("<!-- a", "-->")])
def test_an_unclosed_block_does_not_swallow_the_next_file(space, opening, closer):
    write("GEMINI.md", f"{opening}\n# x")
    write("a/GEMINI.md", "next")
    assert body(space).startswith(f"{opening}\n# x\n{closer}\n\n## Directory")


def test_a_fence_that_joins_a_list_once_generated_text_is_gone_swallows_nothing(space):
    write("GEMINI.md", f"- a\n\n{BEGIN}\n{END}\n  ```\ncode\n```\n")
    write("a/GEMINI.md", "next")
    assert "```\n```\n\n## Directory" in body(space)


def test_a_fence_that_leaves_html_once_generated_text_is_gone_swallows_nothing(space):
    write("GEMINI.md", f"</details>\n{BEGIN}\n{END}\n<pre>\n\n~~~")
    write("a/GEMINI.md", "next")
    assert "~~~\n</pre>\n~~~\n\n## Directory" in body(space)


def test_a_repeat_is_dropped_below_its_ancestor_but_not_beside_a_sibling(space):
    write("GEMINI.md", section("root"))
    write("a/GEMINI.md", section("Root.", "twin"))
    write("b/GEMINI.md", section("twin"))
    assert (body(space).lower().count("- root"), body(space).count("- twin")) == (1, 2)


def test_a_budget_drops_distant_and_old_memories_first(space, global_file, warnings):
    pad = "words " * 20
    dated = [
        f"{name} {pad}<!-- {stamp} -->"
        for name, stamp in [
            ("new", "2026-02-01"),
            ("old", "2026-01-01"),
            ("kept", "2025-01-01 pinned"),
        ]
    ]
    write(global_file, "My rule.\n" + section(*dated))
    write("GEMINI.md", section(f"near {pad}"))
    full = estimate_tokens(space.context())

    def left_out(budget):
        data = json.loads(space.context(budget=budget, format="json"))
        assert "My rule." in data["context"] and "kept" in data["context"]
        return [memory["text"].split()[0] for memory in data["left_out"]]

    assert (left_out(full), warnings) == ([], [])
    assert left_out(full - 1) == ["old"]
    assert "Left out 1 memory" in warnings[0]
    assert left_out(1) == ["old", "new", "near"]
    assert "over the budget" in warnings[-1]


def test_an_unreadable_file_warns_a_reader_and_stops_a_writer(cli, repo):
    write("GEMINI.md", "good")
    live = cli("refresh").stdout.strip()
    before = read(live)
    write("a/GEMINI.md", b"\xff")
    os.mkdir("b")
    os.mkfifo("b/GEMINI.md")
    result = cli("context", "--all")
    assert "good" in result.stdout and "a/GEMINI.md:1 is not UTF-8" in result.stderr
    assert "not a regular file" in cli("context", "b").stderr
    cli("refresh", code=1)
    assert read(live) == before


def test_refresh_is_stable_and_leaves_git_clean(cli, repo):
    write("GEMINI.md", f"```\n{BEGIN}\n{END}\n```\n" + section("a"))
    commit(repo)
    cli("refresh", "--check", code=1)
    live = cli("refresh").stdout.strip()
    first = (read(live), os.stat(live).st_mtime_ns)
    for _ in range(2):
        cli("refresh")
        assert (read(live), os.stat(live).st_mtime_ns) == first
    cli("refresh", "--check")
    assert git(repo, "status", "--porcelain", "--ignored") == ""
    write("GEMINI.md", section("b"))
    cli("refresh", "--check", code=1)


def test_a_live_document_in_the_project_must_be_ignored(space, repo):
    write("GEMINI.md", "rule\n\n@out.md\n")
    with pytest.raises(RefusedError, match="not ignored by git"):
        space.refresh(output="out.md")
    write(".gitignore", "*.md\n")
    with pytest.raises(RefusedError, match="is a memory file"):
        space.refresh(output="GEMINI.md")
    write("out.md", f"above\r\n{BEGIN}\r\nold\r\n{END}\r\nbelow")
    text = read(space.refresh(output="out.md"))
    assert text.startswith(f"above\r\n{BEGIN}\r\n") and text.endswith(f"{END}\r\nbelow")
    assert "old" not in text
    assert read(space.refresh(output="out.md")) == text


def test_a_saved_memory_updates_every_live_document_that_it_concerns(space, repo, tmp_path):
    write(tmp_path / "other/GEMINI.md", "other")
    mine, other = space.refresh(), Workspace(tmp_path / "other").refresh()
    os.mkdir("new")
    space.add("everywhere")
    space.add("only here", for_="new", create=True)
    space.add("privately", scope="private")
    assert all(word in read(mine) for word in ("everywhere", "only here", "privately"))
    assert "everywhere" in read(other) and "only here" not in read(other)


def test_a_failed_update_does_not_fail_the_save(space, warnings):
    write("GEMINI.md")
    space.refresh()
    write("GEMINI.md", b"\xff")
    assert space.add("x").status == "added"
    assert "was not updated" in warnings[0]


def test_changed_refreshes_only_for_a_file_that_plays_a_part(space):
    write("GEMINI.md", "@later.md\n")
    assert space.refresh(changed="GEMINI.md", if_live=True) is None
    live = space.refresh()
    write("later.md", "imported")
    assert space.refresh(changed=write("main.py")) is None
    assert "imported" not in read(live)
    assert space.refresh(changed="later.md") == live
    space.refresh(changed=write("a/GEMINI.md", "nested"))
    assert "imported" in read(live) and "nested" in read(live)
    space.refresh(changed=write(".gitignore", "a/"))
    assert "nested" not in read(live)
