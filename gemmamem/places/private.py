"""Gemini CLI's private folder for each project: `~/.gemini/tmp/SLUG/memory`."""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from gemmamem.disk.locks import locked
from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_bytes
from gemmamem.disk.writing import rewrite, sweep
from gemmamem.errors import FileError
from gemmamem.places.gemini_settings import dig, read_json
from gemmamem.places.home import Home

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
                if owner := _first_line(home.gemini / base / slug / _MARKER):
                    owners[slug] = Path(owner)
                else:
                    sweep(home.gemini / base / slug)
    found = {owner: slug for slug, owner in reversed(owners.items())}
    with suppress(FileError):  # Gemini CLI, too, starts afresh when its registry is damaged.
        registry = dig(read_json(home.gemini / "projects.json"), "projects")
        for path, slug in registry.items() if isinstance(registry, dict) else ():
            valid = isinstance(slug, str) and re.fullmatch("[a-z0-9-]+", slug)
            if valid and owners.get(slug, Path(path)) == Path(path):
                found[Path(path)] = slug
    return found


def memory_file(home: Home, slug: str) -> Path:
    return home.gemini / "tmp" / slug / "memory" / FILE_NAME


def slug_for(home: Home, folder: Path) -> str:
    """Return the slug that `folder` has, or else the one that it would get."""
    known = slugs(home)
    base = slugify(folder)
    free = (f"{base}-{n}" if n else base for n in count())
    return known.get(folder) or next(
        slug
        for slug in free
        if slug not in known.values() and not os.path.lexists(memory_file(home, slug))
    )


def claim(home: Home, folder: Path) -> str:
    """Return the slug of `folder`, marked so that Gemini CLI adopts it."""
    with locked(home.gemini / "tmp"):
        slug = slug_for(home, folder)
        marker = home.gemini / "tmp" / slug / _MARKER
        if not marker.exists():
            rewrite(marker, lambda text: text or os.path.normcase(folder), marker)
    return slug


def main_worktree(root: Path) -> Path:
    """Return the main work tree if `root` is a linked one, else `root`."""
    link = _first_line(root / ".git")
    if not link.startswith("gitdir: "):
        return root
    own = real(root / link.removeprefix("gitdir: "))
    common, back = _first_line(own / "commondir"), _first_line(own / "gitdir")
    # Anyone can write a .git file, so trust it only if the repository links back here.
    if not common or real(own / back) != root / ".git":
        return root
    shared = real(own / common)
    return shared.parent if shared.name == ".git" else shared


def _first_line(path: Path) -> str:
    try:
        return os.fsdecode(read_bytes(path) or b"").partition("\n")[0].strip()
    except FileError:
        return ""
