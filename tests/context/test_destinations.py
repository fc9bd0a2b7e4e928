import pytest

from gemmamem import RefusedError
from tests.support import write

NAMES = ["gemini.md", "api/gemini.md", "api/Gemini.MD", "GEMINI.Archive.md"]


@pytest.mark.parametrize("name", [*NAMES, "agents.md", "package.JSON"])
def test_a_live_document_takes_no_other_files_name_in_another_case(space, name):
    write(".gitignore", "*\n")
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]\n')
    with pytest.raises(RefusedError, match="cannot be"):
        space.refresh(output=name)


@pytest.mark.parametrize("name", NAMES)
def test_a_snapshot_takes_no_memory_files_name_in_another_case(space, repo, name):
    write(".gemmamem.toml", f'snapshots = ["{name}"]\n')
    with pytest.raises(RefusedError, match="The snapshot"):
        space.snapshot()
    assert not (repo / name).exists()
