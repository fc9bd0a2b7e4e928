import os
import re
import sys

import pytest

from tests.support import PROGRAM, on_terminal, run, section, write


@pytest.mark.usefixtures("memories")
@pytest.mark.parametrize("command", ["list", "recall", "context", "export"])
def test_a_terminal_gets_no_control_characters_from_files(command):
    assert not re.search("[\x07\x1b\x9b]", on_terminal(command, NO_COLOR="1"))


@pytest.mark.usefixtures("memories")
def test_a_closed_pipe_and_a_plain_locale_raise_nothing():
    write("a/GEMINI.md", section(*(f"é {n}" for n in range(5000))))
    env = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = run("sh", "-c", '"$0" -C a list --scope directory | head -1', PROGRAM, env=env)
    assert done.stdout.endswith("é 0\n") and done.stderr == ""
    run(PROGRAM, "add", "café", env=env)
    assert "café" in run(PROGRAM, "recall", "café", env=env).stdout
    assert "no fact" in run("sh", "-c", '"$0" add - <&-', PROGRAM, code=1).stderr


@pytest.mark.usefixtures("memories")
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


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", ["export", "context", "list"])
def test_output_that_the_disk_cuts_short_is_a_failure(repo, command, unbuffered):
    write("GEMINI.md", section(*(f"Fact number {n}" for n in range(300))))
    line = f'ulimit -f 2; PYTHONUNBUFFERED={unbuffered} "$0" {command} > ../out'
    said = run("sh", "-c", line, PROGRAM, code=1).stderr
    assert said.startswith("Error: The output was cut short") and said.count("\n") == 1
