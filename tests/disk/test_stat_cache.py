import os
from itertools import product

import pytest

from gemmamem.disk.paths import OutsideError, StatCache, confined, identity
from tests.support import write


def outcome(confine, path, boundary):
    try:
        return confine(path, boundary)
    except OutsideError as error:
        return str(error)


@pytest.mark.posix
def test_it_answers_as_the_system_does_whatever_lies_on_the_way(tmp_path):
    root = tmp_path.resolve() / "root"
    for folder in (root, root / "a", root / "a/a", root / ".git", root.parent / "far/a"):
        write(folder / "file")
    for name, target in {"in": "a", "out": "../far", "link": "a/file", "broken": "none"}.items():
        (root / name).symlink_to(target)
    names = ["a", ".git", "..", ".", "in", "out", "link", "broken", "file"]
    stat_cache = StatCache()
    for path in (root.joinpath(*parts) for parts in product(names, repeat=3)):
        assert stat_cache.is_file(path) == os.path.isfile(path)
        assert stat_cache.identity(path) == identity(path)
        assert outcome(stat_cache.confined, path, root) == outcome(confined, path, root)
    assert stat_cache.is_plain(root / "a/a/file") and not stat_cache.is_plain(root / "in/a/file")
