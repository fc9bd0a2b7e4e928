"""Snapshots and the real Prettier leave each other alone."""

import json
import shutil

import pytest

from gemmamem.markdown.generated import block_text, unprotected
from gemmamem.markdown.markers import BEGIN, END
from tests.rigs import prettier
from tests.support import commit, git, read, run, section, write

LONG = "Deploys go out " + "only after the review and the checks " * 4 + "have passed"
FOLDER = "packages/" + "a-long-name-" * 5 + "api"
#: Prettier changes only the layout of these.
RULES = f"""Style
=====
* {LONG}
    * nested

1. one
1. two

{"价格一律以分为单位计算，" * 12}

name|port
-|-
api|80

***
"""
#: It changes characters of these.
FRAGILE = """Keep __init__.py empty, and *never* commit src/*.js or test/*.js

<!-- prettier-ignore-start -->
* as   it is
<!-- prettier-ignore-end -->

```js
const   port = '80'
```

* After __main__.py
"""
every_wrap = pytest.mark.parametrize("wrap", prettier.WRAPS)


@pytest.fixture(autouse=True)
def project(cli, repo):
    cli("install", "git", "--snapshot", "AGENTS.md")
    write("GEMINI.md", RULES + "\n" + section("Uses pnpm"))
    write(f"{FOLDER}/GEMINI.md", section(LONG + " twice"))


def as_of_0_2_0(cli):
    cli("snapshot")
    write("AGENTS.md", f"{BEGIN}\n\n{unprotected(block_text(read('AGENTS.md'), ''))}\n\n{END}\n")


def given_to_codex(cli, repo):
    event = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(repo / FOLDER)}
    return cli("hook", "codex", input=json.dumps(event)).stdout


@every_wrap
@pytest.mark.parametrize(
    "around", ["", "# Ours\n\n- a list\n", f"Above\n\n{BEGIN}\n\n{END}\n\n- below\n"]
)
def test_what_we_write_passes_and_keeps_its_facts(cli, wrap, around):
    write("GEMINI.md", FRAGILE + "\n" + RULES)
    assert prettier.formatted(around, wrap) == around
    write("AGENTS.md", around)
    cli("snapshot")
    assert prettier.passes("AGENTS.md", wrap=wrap)
    assert "Keep __init__.py empty" in read("AGENTS.md") and "__main__.py" in read("AGENTS.md")


@every_wrap
def test_a_command_and_a_commit_write_what_passes(cli, repo, wrap):
    commit(repo)
    cli("add", "--scope", "project", LONG + " again")
    assert "again" in read("AGENTS.md") and prettier.passes("AGENTS.md", wrap=wrap)
    write("GEMINI.md", FRAGILE)
    commit(repo)
    assert "__init__" in read("AGENTS.md") and prettier.passes("AGENTS.md", wrap=wrap)


@every_wrap
@pytest.mark.parametrize(
    ("old", "files"), [(False, ["."]), (True, ["."]), (True, ["AGENTS.md"])], ids=str
)
def test_formatting_makes_no_snapshot_stale(cli, repo, wrap, old, files):
    if old:
        as_of_0_2_0(cli)
    commit(repo)
    prettier.rewrite(*files, wrap=wrap)
    formatted = read("AGENTS.md")
    assert git(repo, "status", "--porcelain")
    cli("snapshot", "--check")
    assert "AGENTS.md" not in cli("check").output
    assert "up to date" in cli("snapshot").stdout
    assert given_to_codex(cli, repo) == "{}\n"
    git(repo, "add", "-A")
    assert run("git", "commit", "-m", "format").stderr == ""
    cli("hook", "pre-commit-framework")
    assert read("AGENTS.md") == git(repo, "show", "HEAD:AGENTS.md") == formatted


@every_wrap
@pytest.mark.parametrize("committed", [False, True])
def test_an_old_snapshot_whose_facts_were_changed_is_mended_once(cli, repo, wrap, committed):
    write("GEMINI.md", FRAGILE + "\n" + RULES)
    as_of_0_2_0(cli)
    commit(repo)
    prettier.rewrite("AGENTS.md", wrap=wrap)
    assert "**init**.py" in read("AGENTS.md")
    if committed:
        git(repo, "commit", "--no-verify", "-am", "format")
    shutil.rmtree(repo / ".git/gemmamem")
    cli("snapshot", "--check", code=1)
    write("GEMINI.md", section("All of it was rewritten"))
    git(repo, "add", "-A")
    assert "typed" not in run("git", "commit", "-m", "more").stderr
    assert "rewritten" in read("AGENTS.md") and prettier.passes("AGENTS.md", wrap=wrap)


@every_wrap
def test_a_typed_line_is_still_found_after_formatting(cli, repo, wrap):
    as_of_0_2_0(cli)
    commit(repo)
    write("AGENTS.md", read("AGENTS.md").replace("- Uses pnpm", "- Uses npm"))
    prettier.rewrite(".", wrap=wrap)
    cli("snapshot")
    assert [read(path) for path in repo.glob(".git/gemmamem/*.md")] == ["- Uses npm\n"]


@every_wrap
def test_a_merged_snapshot_passes(cli, repo, wrap):
    as_of_0_2_0(cli)
    commit(repo)
    git(repo, "branch", "side")
    for branch, folder in (("side", "a"), ("main", "z")):
        git(repo, "checkout", "-q", branch)
        write(f"{folder}/GEMINI.md", f"Keep __{folder}__.py empty\n")
        commit(repo)
    git(repo, "merge", "side")
    cli("snapshot", "--check")
    assert "__a__.py" in read("AGENTS.md") and prettier.passes("AGENTS.md", wrap=wrap)
