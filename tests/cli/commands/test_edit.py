import pytest

from tests.memories.samples import FILE, TWO
from tests.support import read, section, write


@pytest.mark.posix
def test_the_editor_gets_a_memorys_own_lines(cli, repo, monkeypatch):
    write("GEMINI.md", FILE)
    monkeypatch.setenv("VISUAL", "sed -i.bak s/child/kid/")
    cli("edit", TWO)
    assert read("GEMINI.md") == FILE.replace("child", "kid").replace("-->  ", "-->")


def test_the_editor_leaves_a_hand_written_import_alive(space):
    write("GEMINI.md", section("Follow @./a.md alwys <!-- TODO -->"))
    space.edit(space.memories()[0].id, editor=lambda text: text.replace("alwys", "always"))
    assert read("GEMINI.md") == section("Follow @./a.md always <!-- TODO -->")
