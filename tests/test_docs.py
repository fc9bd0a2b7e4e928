"""The examples in the docs are true. `...` stands for any text."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import pytest

import gemmamem
from gemmamem.cli.main import main
from tests.support import FIXTURES, PROGRAM, PROJECT, git, read

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", read(page))


@pytest.fixture
def shop(home, tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "home", home, dirs_exist_ok=True)
    monkeypatch.chdir(shutil.copytree(FIXTURES / "shop", tmp_path / "shop"))
    monkeypatch.setenv("PATH", f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("FIXTURES", str(FIXTURES))
    git(".", "init", "-q")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_console_examples_print_what_is_shown(page, shop):
    for example in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, _, shown = example.partition("\n")
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        done = subprocess.run(command, shell=True, text=True, **pipes)
        pattern = ".*".join(map(re.escape, shown.split("...")))
        assert done.returncode == 0 and re.fullmatch(pattern, done.stdout, re.S), (
            command + done.stdout
        )


def test_the_python_example_runs_and_every_public_name_is_documented(shop):
    page = PROJECT / "docs/python.md"
    assert doctest.testfile(str(page), module_relative=False) == (0, 6)
    for name in gemmamem.__all__:
        assert getattr(gemmamem, name).__name__ in read(page)


def test_examples_that_cannot_run_here_and_those_of_help_at_least_parse(shop):
    root = click.Context(main)
    commands = {name: main.get_command(root, name) for name in main.list_commands(root)}
    assert all("\b" in command.help for command in commands.values())
    texts = [block for page in PAGES for block in blocks(page, "sh")]
    texts += [command.help for command in commands.values()]
    lines = re.findall(r"(?m)^ *gemmamem ([^|<>#\n]+)", "\n".join(texts))
    assert len(lines) > 40
    for name, *arguments in map(shlex.split, lines):
        commands[name].make_context(name, arguments, root)


def anchors(page):
    """Return the anchors that GitHub makes of a page's headings."""
    prose = re.sub(r"(?ms)^```.*?^```", "", read(page))
    headings = re.findall(r"(?m)^#+ (.*)", prose.lower())
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", read(page)):
        target = page.parent / file if file else page
        assert target.is_file(), file
        assert not anchor or anchor in anchors(target), (file, anchor)


def test_the_readme_lists_every_page():
    index = read(PAGES[0]).partition("\n## Manual\n")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in index] == []
