"""Saves what someone typed into a snapshot's generated block, before a rewrite drops it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from gemmamem.disk import git, writing
from gemmamem.disk.index import Index
from gemmamem.places.project import Project
from gemmamem.text import conflicts
from gemmamem.text.generated import find_blocks
from gemmamem.text.lines import BOM, bare, split_lines


def rescue(project: Project, path: Path, old: Sequence[str], new: str, index: Index | None) -> None:
    """Save each line of the `old` texts' blocks that is neither in `new` nor committed."""
    name = project.show(path)
    kept = set(_lines(new))
    dropped = [
        lines[number]
        for lines in map(_lines, old)
        for block in find_blocks(lines, name)
        for number in block
        if lines[number] not in kept and not conflicts.MARKER.fullmatch(lines[number])
    ]
    if dropped and index:
        for version in index.committed(index.name_of(path)):
            kept.update(_lines(version.decode(errors="replace")))
    text = "".join(f"{line}\n" for line in dict.fromkeys(dropped) if line not in kept)
    if not text.strip():
        return
    if index:
        folder = git.git_path(index.top, "gemmamem")
    else:
        project.home.prepare_data()
        folder = project.home.data / "dropped"
    saved = folder / f"{path.stem}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.dropped.md"
    writing.rewrite(saved, lambda _: text, saved, writing.PRIVATE)
    project.warn(
        f"Uncommitted lines in the generated part of {name} were dropped, and saved in "
        f"{project.show(saved)}. To keep them, put them in a GEMINI.md."
    )


def _lines(text: str) -> list[str]:
    return [bare(line) for line in split_lines(text.removeprefix(BOM))]
