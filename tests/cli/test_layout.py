import pytest
from wcwidth import width

from tests.support import on_terminal, section, write


@pytest.mark.usefixtures("memories")
@pytest.mark.parametrize("command", ["list", "recall"])
@pytest.mark.parametrize("columns", [40, 80])
def test_a_terminal_gets_a_layout_that_fits(command, columns):
    shown = on_terminal(command, columns=columns)
    assert "\x1b[" in shown and shown.count("語") == 12
    assert max(width(line) for line in shown.splitlines()) <= columns


def test_a_table_leaves_out_empty_columns(tmp_path, repo, global_file):
    write(global_file, section("By hand"))
    assert on_terminal("list", columns=100, NO_COLOR="1").split()[:3] == ["ID", "SOURCE", "TEXT"]
