"""The record, in a private folder, of the checkout that saved its memories."""

import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk.locks import locked
from gemmamem.disk.reading import read_bytes
from gemmamem.disk.writing import overwrite
from gemmamem.errors import FileError
from gemmamem.places.home import Home
from gemmamem.places.identity import Identity, WideIdentity

FORMAT = 2
_NAME = ".repository.json"


class OwnerRecord(NamedTuple):
    """The checkout as it was last seen. Other checkouts go by their keys."""

    top: str = ""
    inner: str = "."  # The folder in it that the memories are for.
    fingerprint: str = ""
    identity: Identity = Identity()
    #: The main remote as git has it. None if only format 1 has seen it, which did not record that.
    remote: str | None = ""
    head: str = ""  # Only where there is no main remote.
    separate: tuple[str, ...] = ()  # Checkouts that look like this one after a move, and are not.
    told: tuple[str, ...] = ()  # Checkouts that were told that they do not get these memories.
    formerly: WideIdentity = WideIdentity()  # What format 1 shared the memories by.
    upgraded: float = 0  # When that ended.

    @property
    def is_blank(self) -> bool:
        """Tell whether the checkout had neither a remote nor a commit."""
        return not (self.identity or self.formerly)

    def has_fingerprint(self, fingerprint: str) -> bool:
        """Format 1 recorded a fingerprint without its last part."""
        return bool(self.fingerprint) and f"{fingerprint}:".startswith(f"{self.fingerprint}:")


def read_all(
    home: Home, slugs: Iterable[str]
) -> tuple[dict[str, OwnerRecord], dict[str, FileError]]:
    """Return the records by slug, and the error for each that is unreadable or of a newer format.

    A damaged record counts as none.
    """
    tmp, records, failures = home.gemini / "tmp", {}, {}
    for slug in slugs:
        if os.path.exists(name := os.path.join(tmp, slug, _NAME)):
            try:
                if record := _read(Path(name)):
                    records[slug] = record
            except FileError as error:
                failures[slug] = error
    return records, failures


def write(home: Home, slug: str, record: OwnerRecord) -> None:
    data = {"format": FORMAT} | record._asdict()
    data |= {"identity": record.identity._asdict(), "formerly": record.formerly.as_json()}
    with locked(folder := home.gemini / "tmp" / slug):
        overwrite(folder / _NAME, json.dumps(data).encode())


def _read(path: Path) -> OwnerRecord | None:
    try:
        data = json.loads(read_bytes(path) or b"")
        if data["format"] > FORMAT:
            raise FileError(path, f"has format {data['format']}. Upgrade gemmamem.")
        place = OwnerRecord(os.fspath(data["top"]), os.fspath(data["inner"]))
        return _from_format_1(place, data) if data["format"] == 1 else _from_format_2(place, data)
    except (ValueError, LookupError, TypeError):
        return None


def _from_format_1(place: OwnerRecord, data: dict[str, Any]) -> OwnerRecord:
    wide, fingerprint = WideIdentity.from_json(data), str(data["birthmark"])
    return place._replace(
        fingerprint=fingerprint,
        identity=wide.narrowed._replace(checkout="" if wide.remotes else fingerprint or place.top),
        remote=None,
        formerly=wide,
        upgraded=time.time(),
    )


def _from_format_2(place: OwnerRecord, data: dict[str, Any]) -> OwnerRecord:
    return place._replace(
        fingerprint=str(data["fingerprint"]),
        identity=Identity.from_json(data["identity"]),
        remote=None if data["remote"] is None else str(data["remote"]),
        head=str(data["head"]),
        separate=tuple(data["separate"]),
        told=tuple(data["told"]),
        formerly=WideIdentity.from_json(data["formerly"]),
        upgraded=float(data["upgraded"]),
    )
