"""The merge driver: git names three temporary files, and takes the result from ours."""

from functools import partial
from pathlib import Path

from gemmamem import limits
from gemmamem.merging.documents import text_merge
from gemmamem.merging.files import merge


def merge_driver(base: Path, ours: Path, theirs: Path, marker_size: int) -> bool:
    """Merge into `ours`, and tell whether that went without a conflict."""

    by_git = partial(text_merge, marker_size=marker_size)
    versions = [path.read_bytes() for path in (base, ours, theirs)]
    was, mine, other = (data.decode(errors="surrogateescape") for data in versions)
    try:
        if max(map(len, versions)) > limits.FILE_BYTES:
            result = by_git(was, mine, other, False)
        else:
            result = merge(was, mine, other, by_git, marker_size)
    except UnicodeEncodeError:  # A memory that is not UTF-8 has no id.
        result = by_git(was, mine, other, False)
    ours.write_bytes(result.text.encode(errors="surrogateescape"))
    return result.clean
