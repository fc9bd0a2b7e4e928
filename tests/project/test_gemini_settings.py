from gemmamem import Workspace
from tests.project.samples import names
from tests.support import write


def test_gemini_settings_add_names_and_markers(space, repo, home):
    settings = '\ufeff{ // mine\r\n"context": {"fileName": "RULES.md",'
    settings += '"memoryBoundaryMarkers": ["mark"],}}'
    write(home / ".gemini/settings.json", settings)
    write("sub/mark")
    write("sub/deep/GEMINI.md")
    inner = Workspace(repo / "sub/deep")
    assert inner.add("x", scope="project").memory.file == repo / "sub/RULES.md"
    assert names(inner) == ["RULES.md", "deep/GEMINI.md"]
