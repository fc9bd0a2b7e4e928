"""The merge driver: git names three temporary files, and takes the result from ours."""

import tempfile
from functools import partial
from pathlib import Path

from gemmamem import limits
from gemmamem.disk.git import git_status
from gemmamem.merging.files import Merged, merge


def text_merge(base: str, ours: str, theirs: str, union: bool, marker_size: int = 7) -> Merged:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, text in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(text.encode(errors="surrogateescape"))
        options = [f"--marker-size={marker_size}"]
        if union:
            options.append("--union")
        labels = [word for path in paths for word in ("-L", path.name)]
        words = ["merge-file", *options, *labels, *map(str, paths)]
        conflicts, _ = git_status(Path.cwd(), *words, ok=range(128))
        return Merged(paths[0].read_bytes().decode(errors="surrogateescape"), not conflicts)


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
