"""Tells whether Prettier is set up to format a folder's files."""

import os
from contextlib import suppress
from pathlib import Path

from gemmamem.disk.paths import lineage
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError

_OWN_FILES = (".prettierrc", "prettier.config.", ".prettierignore")
_MAY_NAME_IT = ("package.json", "package.yaml", ".pre-commit-config.yaml", ".vscode/settings.json")


def uses_prettier(folder: Path) -> bool:
    """Look in `folder` and above it, as Prettier does for its settings."""
    for place in lineage(folder):
        with suppress(OSError):
            if any(name.startswith(_OWN_FILES) for name in os.listdir(place)):
                return True
        for name in _MAY_NAME_IT:
            with suppress(FileError):
                if b"prettier" in (read_bytes(place / name) or b""):
                    return True
    return False
