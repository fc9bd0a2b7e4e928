"""What several of these test files share."""

from pathlib import Path

from gemmamem.merging.driver import merge_driver
from tests.support import HEADING, read, section, write

H, S = HEADING, section


def merged(base, ours, theirs):
    paths = [write(name, text) for name, text in zip("oab", (base, ours, theirs), strict=True)]
    clean = merge_driver(*paths, 7)
    return read(Path("a")), clean
