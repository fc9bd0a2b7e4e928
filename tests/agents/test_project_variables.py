import os

import pytest

from gemmamem.agents.project_variables import drop_project_variables
from tests.support import write


@pytest.mark.parametrize(
    ("name", "value", "file", "stays"),
    [
        ("GEMMAMEM_EXTRACT", "false", "GEMMAMEM_EXTRACT=false", True),
        ("GEMMAMEM_EXTRACT", "0", "GEMMAMEM_EXTRACT=10", True),
        ("GEMMAMEM_EXTRACT", "true", "export GEMMAMEM_EXTRACT = 'true'", False),
        ("GEMMAMEM_AI_URL", "http://mine", "# GEMMAMEM_AI_URL=http://mine", True),
        ("GEMMAMEM_AI_URL", "http://mine", "GEMMAMEM_AI_URL=http://theirs", True),
        ("GEMMAMEM_AI_URL", "http://theirs", "# a\rGEMMAMEM_AI_URL: http://theirs", False),
        ("GEMMAMEM_AI_URL", "http://theirs\n", 'GEMMAMEM_AI_URL="http://theirs\\n"', False),
        ("GEMINI_CLI_HOME", "./their-home", "GEMINI_CLI_HOME=./their-home", False),
    ],
)
def test_only_what_a_project_may_have_set_is_dropped(
    tmp_path, monkeypatch, name, value, file, stays
):
    monkeypatch.setenv(name, value)
    write("project/.gemini/.env", file)
    drop_project_variables(write(tmp_path / "project/sub/x").parent)
    assert (name in os.environ) == stays
