import sys

import pytest

from tests.support import run


@pytest.mark.usefixtures("memories")
def test_a_missing_extra_gets_a_one_line_hint():
    code = "import runpy, sys; sys.modules['mcp'] = None; "
    code += "runpy.run_module('gemmamem', run_name='__main__')"
    [hint] = run(sys.executable, "-c", code, "mcp", code=1).stderr.splitlines()
    assert 'pip install ".[mcp]"' in hint
