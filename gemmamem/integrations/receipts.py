"""What `install` found in each place that it changed, so that `uninstall` can give it back."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk import writing
from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.places.home import Home

FORMAT = 1


class Receipt(NamedTuple):
    """The default stands for a receipt that does not exist."""

    before: str | None = None  # The user's own text; None if there was none.
    #: Whether `before` is known. A receipt without a format lacks it if the file named us already.
    is_complete: bool = False
    after: str = ""  # The `digest` of what we wrote.
    folders: tuple[str, ...] = ()  # Those that we made.


def digest(text: str | None) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()


def read(home: Home, place: str) -> Receipt:
    path = _path(home, place)
    with suppress(ValueError, TypeError):
        data = dict(json.loads(read_text(path) or ""))
        if data.get("format", FORMAT) != FORMAT:
            raise FileError(path, "was written by a newer gemmamem. Upgrade this one.")
        if isinstance(before := data.get("before"), str | None):
            folders = tuple(map(str, data.get("folders", ())))
            return Receipt(before, "before" in data, str(data.get("after", "")), folders)
    return Receipt()


def write(home: Home, place: str, receipt: Receipt) -> None:
    home.prepare_data()
    data = {"before": receipt.before, "after": receipt.after, "folders": receipt.folders}
    text = json.dumps({"format": FORMAT} | data)
    writing.rewrite(_path(home, place), lambda _: text, _path(home, place), writing.PRIVATE)


def remove(home: Home, place: str) -> None:
    path = _path(home, place)
    path.unlink(missing_ok=True)
    with suppress(OSError):
        os.rmdir(path.parent)


def _path(home: Home, place: str) -> Path:
    """A receipt is named from the home folder, which may move. Release 0.2.0 used the full path."""
    names = (place, place.replace(f"{real(home.path)}{os.sep}", "~/", 1))
    old, new = (home.data / "receipts" / f"{digest(name)[:16]}.json" for name in names)
    return old if old.exists() else new
