"""Git's own merge of three texts."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.git import git_status


class Merged(NamedTuple):
    text: str
    clean: bool


def text_merge(
    base: str, ours: str, theirs: str, union: bool, marker_size: int = 7, *, diff3: bool = False
) -> Merged:
    """With `diff3`, a conflict shows the base's lines too."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, text in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(text.encode(errors="surrogateescape"))
        options = [f"--marker-size={marker_size}"]
        if union or diff3:
            options.append("--union" if union else "--diff3")
        labels = [word for path in paths for word in ("-L", path.name)]
        words = ["merge-file", *options, *labels, *map(str, paths)]
        conflicts, _ = git_status(Path.cwd(), *words, ok=range(128))
        return Merged(paths[0].read_bytes().decode(errors="surrogateescape"), not conflicts)
