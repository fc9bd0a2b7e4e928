import pytest

from gemmamem import FileError, limits
from gemmamem.disk.git_index import opened
from tests.support import git, write


def test_a_file_past_the_limit_spoils_no_later_read(repo):
    write("large.md", "x" * (limits.FILE_BYTES + 1))
    write("small.md", "small")
    git(repo, "add", "-A")
    with opened(repo) as index:
        with pytest.raises(FileError, match="larger than the limit"):
            index.read("large.md")
        assert index.read("small.md") == b"small"
