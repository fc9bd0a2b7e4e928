import pytest

from tests.support import read, write


@pytest.mark.parametrize("lost", ["gemmamem:begin", "gemmamem:end"])
def test_a_lone_marker_costs_none_of_the_users_lines(cli, home, lost):
    init = write(home / ".emacs", "(setq a 1)\n")
    cli("install", "emacs")
    lines = [line for line in read(init).splitlines(keepends=True) if lost not in line]
    write(init, before := "".join(lines) + "(setq b 2)\n")
    cli("install", "emacs")
    assert "already installed" in cli("install", "emacs").stdout
    write(init, read(init) + "(setq c 3)\n")
    cli("uninstall", "emacs")
    assert read(init) == before + "(setq c 3)\n"
