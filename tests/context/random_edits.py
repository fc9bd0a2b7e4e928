"""Seeded changes to the project in the current folder, of each kind that a document follows."""

import json
import random
import shutil
from pathlib import Path

from gemmamem import Workspace
from gemmamem.markdown.markers import BEGIN, END
from tests.support import HEADING, TOKEN, write

FOLDERS = [".", "a", "a/b", "a/b/c", "d", "d/e"]
NAMES = ["GEMINI.md", "NOTES.md"]
#: Few, so that files often repeat a memory, share an import or return to an earlier text.
LINES = [
    *(f"- Fact {number}" for number in range(4)),
    "- Fact 0 <!-- 2020-01-01 10:00 until:2020-01-02 -->",
    "# Title",
    "```",
    f"Deploy with {TOKEN}",
    "@one.md",
    "@../one.md",
    "See @two.md too.",
    "@../GEMINI.md",
]


def text(rng):
    above, below = (rng.choices(LINES, k=rng.randrange(4)) for _ in range(2))
    return "\n\n".join([*above, HEADING + "\n".join(below)]) + "\n"


def edit(rng: random.Random, space: Workspace, home: Path) -> Path:
    """Make one change, and return the file that an editor would name as saved."""
    folder, kind = space.path / rng.choice(FOLDERS), rng.randrange(14)
    if kind < 4:
        return write(folder / rng.choice([*NAMES, NAMES[0]]), text(rng))
    if kind < 7:
        return write(folder / rng.choice(["one.md", "two.md"]), text(rng))
    if kind == 7:
        path = folder / rng.choice([*NAMES, "one.md", "two.md"])
        path.unlink(missing_ok=True)
        return path
    if kind == 8 and folder != space.path:
        shutil.rmtree(folder, ignore_errors=True)
        return folder / NAMES[0]
    if kind == 9:
        rules = rng.choice(["", "b/", "d/", "/a/\n"])
        return write(space.path / rng.choice([".gitignore", ".geminiignore"]), rules)
    if kind == 10:
        settings = {"context": {"fileName": rng.choice([NAMES, NAMES[::-1], NAMES[:1]])}}
        return write(space.path / ".gemini/settings.json", json.dumps(settings))
    if kind == 11:
        return space.add(f"Fact {rng.randrange(6)}", scope="private").memory.file
    return write(home / ".gemini/GEMINI.md", text(rng))


def rebuilt(space: Workspace) -> str:
    """Return the live document as a search of the tree with no cache gives it."""
    merged = space.context(all=True).strip("\n")
    return "\n\n".join(filter(None, [BEGIN, merged, END])) + "\n"
