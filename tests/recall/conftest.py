import pytest

from tests.recall.samples import FACTS
from tests.support import section, write


@pytest.fixture(autouse=True)
def facts(repo):
    write("GEMINI.md", section(*FACTS[1:]))
    write("GEMINI.archive.md", section(FACTS[0]))
