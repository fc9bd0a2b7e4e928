import json
import os
import re
import sys

import pytest
from wcwidth import width

from gemmamem.text.facts import fact_id
from gemmamem.text.tokens import estimate_tokens
from tests.support import PROGRAM, on_terminal, read, run, section, write

MEMORIES = [
    "Prefers tea <!-- 2026-03-01 15:45 #preference -->",
    "日本語の長い文章" * 12 + " <!-- 2026-03-02 09:10 #project auto -->",
    "A bell\x07 and \x1b]0;a title\x07 and \x9b2J",
]


@pytest.fixture(autouse=True)
def memories(repo):
    write("GEMINI.md", section(*MEMORIES))


@pytest.mark.parametrize("command", ["list", "recall"])
@pytest.mark.parametrize("columns", [40, 80])
def test_a_terminal_gets_a_layout_that_fits(command, columns):
    shown = on_terminal(command, columns=columns)
    assert "\x1b[" in shown and shown.count("語") == 12
    assert max(width(line) for line in shown.splitlines()) <= columns


@pytest.mark.parametrize("command", ["list", "recall", "context", "export"])
def test_a_terminal_gets_no_control_characters_from_files(command):
    assert not re.search("[\x07\x1b\x9b]", on_terminal(command, NO_COLOR="1"))


def test_clear_asks_on_a_terminal():
    assert "Delete 3 memories" in on_terminal("clear", "--scope", "project", typed=b"n\n")
    assert "tea" in read("GEMINI.md")
    on_terminal("clear", "--scope", "project", typed=b"y\n")
    assert read("GEMINI.md") == section()


def test_a_pipe_gets_one_full_line_for_each_memory(cli):
    cells = ["explicit", "preference", "2026-03-01 15:45", "GEMINI.md", "Prefers tea\n"]
    line = "\t".join([fact_id("Prefers tea"), *cells])
    assert cli("list", "--category", "Preference").stdout == line
    assert cli("list", "--source", "automatic").stdout.count("\n") == 1
    assert cli("list", "--scope", "global", "--json").stdout == "[]\n"


def test_recall_in_a_pipe_fits_its_budget_and_says_what_it_left_out(cli):
    assert cli("recall").stdout.startswith(
        "MEMORY CONTEXT\n\npreference:\n- Prefers tea (2026-03-01)\n"
    )
    block = cli("recall", "--budget", 40).stdout
    assert estimate_tokens(block) <= 40 and "(2 memories left out.)" in block


def test_stats_counts(cli, space):
    space.add("later", on_demand=True)
    assert json.loads(cli("stats", "--json").stdout) == {
        "total": 3,
        "explicit": 2,
        "automatic": 1,
        "archived": 1,
        "by_category": {"preference": 1, "project": 1},
        "by_scope": {"project": 3},
        "tokens": estimate_tokens(read("GEMINI.md")),
        "limit": 500,
    }
    assert "GEMINI.md, has 3 (1%)" in cli("stats").stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("delete " + fact_id("Prefers tea")[:3], fact_id("Prefers tea")),
        ("add --category pre", "preference"),
    ],
)
def test_the_shell_completes_ids_and_categories(typed, offered):
    words = {"COMP_WORDS": f"gemmamem {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = os.environ | words | {"_GEMMAMEM_COMPLETE": "bash_complete"}
    assert run(PROGRAM, env=env).stdout == f"plain,{offered}\n"


def test_a_closed_pipe_and_a_plain_locale_raise_nothing():
    write("a/GEMINI.md", section(*(f"é {n}" for n in range(5000))))
    env = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = run("sh", "-c", '"$0" -C a list --scope directory | head -1', PROGRAM, env=env)
    assert done.stdout.endswith("é 0\n") and done.stderr == ""
    run(PROGRAM, "add", "café", env=env)
    assert "café" in run(PROGRAM, "recall", "café", env=env).stdout
    assert "no fact" in run("sh", "-c", '"$0" add - <&-', PROGRAM, code=1).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux names a redirected file")
@pytest.mark.parametrize(
    "command", ["export", "export --format gemma", "context", "list", "recall"]
)
def test_personal_memories_redirected_into_the_work_tree_draw_a_warning(space, command):
    def warned(target):
        return "personal" in run("sh", "-c", f'"$0" {command} > {target}', PROGRAM).stderr

    write(".gitignore", "ignored.txt\n")
    assert not warned("out.txt")
    space.add("Earns well", scope="private")
    assert [warned(t) for t in ("out.txt", "ignored.txt", "../out.txt")] == [True, False, False]


def test_an_empty_list_points_to_the_other_folders(cli):
    assert "--all" in cli("list", "--scope", "directory").stderr
    assert "--all" not in cli("list", "--scope", "directory", "--all").stderr


def test_a_missing_extra_gets_a_one_line_hint():
    code = "import runpy, sys; sys.modules['mcp'] = None; "
    code += "runpy.run_module('gemmamem', run_name='__main__')"
    [hint] = run(sys.executable, "-c", code, "mcp", code=1).stderr.splitlines()
    assert 'pip install ".[mcp]"' in hint
