import os
import subprocess

import pytest

from gemmamem.integrations.editors import on_save
from tests.support import PROGRAM, eventually, read, run, write


def save_in(editor, file, home, wait):
    """Append a line and save. With `wait`, stay until gemmamem has spoken; return the messages."""
    log = home / "messages"
    if editor == "emacs":
        script = '(goto-char (point-max)) (insert "typed\\n") (save-buffer)'
        script += " (gemmamem-finish)" * wait
        start = ["emacs", "--batch", "-l", home / ".emacs.d/init.el", file]
        return run(*start, "--eval", f"(progn {script} (kill-emacs))").stderr
    start = ["vim", "-N", "--not-a-term"] if editor == "vim" else ["nvim", "--headless"]
    waiting = "let n = 0 | while n < 400 && execute('messages') !~ 'gemmamem:' | sleep 50m"
    commands = ["call append('$', 'typed')", "write"]
    commands += [f"{waiting} | let n += 1 | endwhile"] * wait
    commands += [f"call writefile([execute('messages')], '{log}')", "qall!"]
    words = [word for command in commands for word in ("-c", command)]
    run(*start, "-n", "-i", "NONE", *words, file, stdin=subprocess.DEVNULL)
    return read(log)


@pytest.fixture(params=["vim", "neovim", "emacs"])
def editor(request, cli, repo, tmp_path, monkeypatch):
    awkward = tmp_path / 'it\'s "é" here' / "gemmamem"
    awkward.parent.mkdir()
    os.symlink(PROGRAM, awkward)
    monkeypatch.setattr(on_save, "program", lambda: [str(awkward)])
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    cli("install", request.param)
    return request.param


def test_saving_and_quitting_refreshes_the_document(editor, repo, home, space):
    file = write(repo / "a b/GEMINI.md", "rule\n")
    live = space.refresh()
    save_in(editor, file, home, wait=False)
    eventually(lambda: "typed" in read(live))


def test_a_failure_is_shown(editor, repo, home, space):
    file = write(repo / "GEMINI.md", "rule\n")
    write("a/GEMINI.md")
    space.refresh()
    write("a/GEMINI.md", b"\xff")
    assert "is not UTF-8" in save_in(editor, file, home, wait=True)
