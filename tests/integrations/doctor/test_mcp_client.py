import os
import sys

import pytest

from gemmamem.errors import RefusedError
from gemmamem.integrations.doctor.trials import list_tools


@pytest.mark.parametrize(
    ("server", "timeout", "said"),
    [
        ("raise SystemExit('Error: No luck.')", 60, "^No luck.$"),
        ("print('Welcome!')", 60, "does not answer as MCP asks"),
        ("""print('{"id": 1, "error": {}}')""", 60, "does not answer as MCP asks"),
        ("input(); input()", 0.2, "no answer in 0.2 seconds"),
    ],
)
def test_a_server_that_lists_no_tools_gives_the_cause(tmp_path, server, timeout, said):
    with pytest.raises(RefusedError, match=said):
        list_tools([sys.executable, "-c", server], tmp_path, os.environ, timeout)
