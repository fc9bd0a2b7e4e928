import os

import pytest

from gemmamem.markdown.entry import fact_id
from tests.support import PROGRAM, run


@pytest.mark.usefixtures("memories")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("delete " + fact_id("Prefers tea")[:3], fact_id("Prefers tea")),
        ("add --category pre", "preference"),
    ],
)
def test_the_shell_completes_ids_and_categories(typed, offered):
    words = {"COMP_WORDS": f"gemmamem {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = os.environ | words | {"_GEMMAMEM_COMPLETE": "bash_complete"}
    assert run(PROGRAM, env=env).stdout == f"plain,{offered}\n"
