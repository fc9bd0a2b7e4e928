"""What release 0.1.0 stored, and how to lay it out again."""

import json
import shutil

from tests.support import FIXTURES, PROGRAM, files_below, read, write

STORED = FIXTURES / "format-1"


def unpack(name, root):
    """Copy the `home` and the `shop` of `name` into `root`, and fill in this machine's paths."""
    for source, data in files_below(STORED / name).items():
        path = root / str(source.relative_to(STORED / name)).replace("dot-git", ".git")
        text = data.decode().replace("{ROOT}", str(root)).replace("{PROGRAM}", PROGRAM)
        shutil.copymode(source, write(path, text))


def exported(name):
    return json.loads(read(STORED / name))


def as_of_then(export, then):
    """Return the export's memories with only the keys that they had `then`: more may be added."""
    keys = {key for memory in then["memories"] for key in memory}
    return [{k: v for k, v in memory.items() if k in keys} for memory in export["memories"]]
