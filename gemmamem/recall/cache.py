"""Locates recall's cache files: the search indexes and the vectors.

Any of them may be deleted at any time.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gemmamem.project.home import Home

VECTORS = "vectors.sqlite"
MOST_INDEXES = 32


def folder(home: Home) -> Path:
    return home.cache


def text_key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]


def index_path(home: Home, lists: Sequence[object]) -> Path:
    """Return the file of the index for these lists, making room for it if it is new."""
    path = folder(home) / f"index-{text_key(ascii(lists)).hex()}.sqlite"
    if not path.exists():
        home.prepare_data()
        path.parent.mkdir(exist_ok=True)
        with suppress(OSError):
            for old in sorted(path.parent.glob("index-*"), key=os.path.getmtime)[:-MOST_INDEXES]:
                old.unlink()
    return path
