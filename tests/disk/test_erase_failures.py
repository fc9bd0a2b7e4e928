import pytest

from gemmamem import FileError
from tests.support import files_below


def test_delete_goes_past_a_read_only_document_and_names_it(space, home):
    id = space.add("The mascot is a quokka").memory.id
    live, other = space.refresh(), space.refresh(output=home / "other.md")
    space.recall("mascot")
    live.chmod(0o444)
    with pytest.raises(FileError, match=r"CONTEXT\.md still holds the text: it is read-only"):
        space.delete(id)
    assert [path for path, data in files_below(home).items() if b"quokka" in data] == [live]
    assert other.exists()
