"""The record, in a private folder, of the repository that it belongs to."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.locks import locked
from gemmamem.disk.reading import read_bytes
from gemmamem.disk.writing import overwrite
from gemmamem.errors import FileError
from gemmamem.places.identity import Identity

FORMAT = 1
_NAME = ".repository.json"


class Deed(NamedTuple):
    top: str  # Where the repository was last seen.
    inner: str  # The folder in it that the memories are for.
    birthmark: str
    identity: Identity


def read(folder: str) -> Deed | None:
    """Return None for a folder with no deed, or a damaged one. A newer format is an error."""
    if not os.path.exists(name := os.path.join(folder, _NAME)):
        return None
    path = Path(name)
    try:
        data = json.loads(read_bytes(path) or b"")
        if data["format"] > FORMAT:
            raise FileError(path, f"has format {data['format']}. Upgrade gemmamem.")
        top, inner = os.fspath(data["top"]), os.fspath(data["inner"])
        return Deed(top, inner, data["birthmark"], Identity.from_json(data))
    except (ValueError, LookupError, TypeError):
        return None


def write(folder: Path, deed: Deed) -> None:
    data = {"format": FORMAT, "top": deed.top, "inner": deed.inner, "birthmark": deed.birthmark}
    with locked(folder):
        overwrite(folder / _NAME, json.dumps(data | deed.identity.as_json()).encode())
