import os
import sys

import pytest

from gemmamem.errors import RefusedError
from gemmamem.integrations.doctor.trials import list_tools

ANSWER = """import json, sys
print(json.dumps({"jsonrpc": "2.0", "id": json.loads(input())["id"], %s}), flush=True)
sys.stdin.read()"""
OF_ANOTHER_VERSION = {
    "protocolVersion": "1999-01-01",
    "capabilities": {},
    "serverInfo": {"name": "old", "version": "1"},
}


@pytest.mark.parametrize(
    ("server", "timeout", "said"),
    [
        ("raise SystemExit('Error: No luck.')", 60, "^No luck.$"),
        ("print('Welcome!')", 60, "does not answer as MCP asks"),
        ("""print('{"id": 1, "error": {}}')""", 60, "does not answer as MCP asks"),
        ("print('Welcome!', flush=True); input(); input()", 60, "does not answer as MCP asks"),
        ("while True: print('Welcome!')", 60, "does not answer as MCP asks"),
        (ANSWER % '"result": {}', 60, "does not answer as MCP asks"),
        (ANSWER % f'"result": {OF_ANOTHER_VERSION}', 60, "does not answer as MCP asks"),
        ("input(); input()", 0.2, "no answer in 0.2 seconds"),
    ],
)
def test_a_server_that_lists_no_tools_gives_the_cause(tmp_path, caplog, server, timeout, said):
    with pytest.raises(RefusedError, match=said):
        list_tools([sys.executable, "-c", server], tmp_path, os.environ, timeout)
    assert caplog.records == []


@pytest.mark.posix
def test_a_server_that_hangs_is_ended_even_if_it_ignores_sigterm(tmp_path):
    server = "trap '' TERM; echo $$ > pid; exec sleep 600"
    with pytest.raises(RefusedError, match="no answer in 1 seconds"):
        list_tools(["sh", "-c", server], tmp_path, os.environ, 1)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.posix
def test_a_variable_that_is_not_utf_8_reaches_the_server(tmp_path):
    server = "import os; raise SystemExit(ascii(os.environb[b'ODD']))"
    with pytest.raises(RefusedError, match="xff"):
        list_tools([sys.executable, "-c", server], tmp_path, os.environ | {"ODD": "\udcff"}, 60)
