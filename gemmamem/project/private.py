"""Finds and assigns Gemini CLI's private folder for each project: `~/.gemini/tmp/SLUG/memory`.

A slug is the name of such a folder. Its marker file holds the path of the project.
"""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from gemmamem.disk.git import GitError, git, repository_of
from gemmamem.disk.paths import real
from gemmamem.disk.reading import first_line, read_bytes
from gemmamem.disk.writing import append_line, remove_temporary_file, rewrite
from gemmamem.errors import FileError
from gemmamem.project.gemini_settings import dig, read_json
from gemmamem.project.home import Home

FILE_NAME = "MEMORY.md"
_MARKER = ".project_root"


def slugify(folder: Path) -> str:
    return re.sub("[^a-z0-9]+", "-", folder.name.lower()).strip("-") or "project"


def slugs(home: Home) -> dict[Path, str]:
    """Return the slug of each folder that has one. A slug's marker outranks the registry."""
    owners: dict[str, Path] = {}
    for base in ("history", "tmp"):
        with suppress(OSError):
            for slug in sorted(os.listdir(home.gemini / base)):
                if owner := first_line(home.gemini / base / slug / _MARKER):
                    owners[slug] = Path(owner)
    found = {owner: slug for slug, owner in reversed(owners.items())}
    with suppress(FileError):  # Gemini CLI, too, starts afresh when its registry is damaged.
        registry = dig(read_json(home.gemini / "projects.json"), "projects")
        for path, slug in registry.items() if isinstance(registry, dict) else ():
            valid = isinstance(slug, str) and re.fullmatch("[a-z0-9-]+", slug)
            if valid and owners.get(slug, Path(path)) == Path(path):
                found[Path(path)] = slug
    return found


def sweep_unmarked(home: Home, marked: Collection[str]) -> None:
    """Remove the temporary file of a command that was killed as it wrote a slug's marker."""
    for base in ("history", "tmp"):
        with suppress(OSError):
            for slug in set(os.listdir(home.gemini / base)).difference(marked):
                remove_temporary_file(home.gemini / base / slug)


def memory_file(home: Home, slug: str) -> Path:
    return home.gemini / "tmp" / slug / "memory" / FILE_NAME


def free_slug(home: Home, folder: Path, taken: Collection[str]) -> str:
    base = slugify(folder)
    names = (f"{base}-{n}" if n else base for n in count())
    return next(
        slug for slug in names if slug not in taken and not os.path.lexists(memory_file(home, slug))
    )


def mark(home: Home, slug: str, folder: Path) -> None:
    """Make Gemini CLI use `slug` in `folder`, and nowhere else. Its two markers must agree."""
    for base in ("history", "tmp"):
        marker = home.gemini / base / slug / _MARKER
        if base == "tmp" or marker.exists():
            rewrite(marker, lambda _: os.path.normcase(folder), marker)


def marked_at(home: Home, slug: str) -> float:
    """Return when `slug` was given to the folder that it has now, or 0."""
    try:
        return os.stat(home.gemini / "tmp" / slug / _MARKER).st_mtime
    except OSError:
        return 0


def hide_from_git(home: Home, tell: Callable[[str], None]) -> None:
    """Make git ignore every private folder, also those that Gemini CLI has yet to make."""
    tmp = home.gemini / "tmp"
    ignore = tmp / ".gitignore"
    with suppress(FileError, OSError):  # Where this cannot be written, no memory can.
        if not os.path.isdir(tmp) or b"*" in (read_bytes(ignore) or b"").splitlines():
            return
        append_line(ignore, "*\n")
        if _is_tracked(real(tmp)):
            import shlex

            tell(
                f"Git tracks private memories in {tmp}. To stop that and keep the files, run "
                f"`git -C {shlex.quote(str(tmp))} rm -r --cached .`. Earlier commits keep the text."
            )


def _is_tracked(tmp: Path) -> bool:
    try:
        return bool(repository_of(tmp) and git(tmp, "ls-files", "--", "*/memory/*"))
    except GitError:
        return False
