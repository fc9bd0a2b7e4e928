import re
import sys

import click
import pytest

from gemmamem.cli.main import main
from tests.support import run


@pytest.mark.usefixtures("memories")
def test_a_missing_extra_gets_a_one_line_hint():
    code = "import runpy, sys; sys.modules['mcp'] = None; "
    code += "runpy.run_module('gemmamem', run_name='__main__')"
    [hint] = run(sys.executable, "-c", code, "mcp", code=1).stderr.splitlines()
    assert 'pip install ".[mcp]"' in hint


def test_help_names_every_command_within_two_screens(cli):
    shown = cli("--help").stdout
    assert len(shown.splitlines()) <= 2 * 24
    assert set(main.list_commands(click.Context(main))) <= set(re.findall(r"\w+", shown))
