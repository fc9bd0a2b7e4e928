"""Which memories a chat has been given, by key, so that none is given twice."""

import hashlib
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gemmamem.disk import json_state
from gemmamem.errors import FileError
from gemmamem.project.home import Home

_KEPT_FOR = 30 * 24 * 3600


class Given(NamedTuple):
    at_start: list[str] | None = None  # None: we did not see the chat start.
    recalled: list[str] | None = None
    warned: Sequence[int] = ()  # Checksums of what the person has been told.
    left_out: Sequence[str] = ()  # What the start had no room for.
    summary: int = 0  # The checksum of the latest summary of a compressed chat.

    @property
    def keys(self) -> set[str]:
        return {*(self.at_start or ()), *(self.recalled or ())}


class ChatRecord:
    """A subagent has a record of its own. A dry run reads the record, and changes none."""

    def __init__(
        self, home: Home, host: str, id: object, agent: object = None, *, dry_run: bool = False
    ) -> None:
        key = (host, id, agent) if agent else (host, id)
        digest = hashlib.sha256(ascii(key).encode()).hexdigest()[:24]
        self._home, self._kept = home, bool(id) and not dry_run
        self._path = home.data / "sessions" / f"{digest}.json"

    def read(self) -> Given:
        def convert(data: dict[str, Any]) -> Given:
            return Given(**{name: data[name] for name in Given._fields if name in data})

        return json_state.read_or_none(self._path, convert) or Given()

    def write(self, given: Given) -> None:
        """A failed write is ignored: at worst, the chat is given a memory twice."""
        if self._kept:
            with suppress(FileError):
                self._home.prepare_data()
                json_state.lock_and_write(self._path, {"format": 2} | given._asdict())

    def tell_once(self, warnings: Sequence[str], tell: Callable[[str], None]) -> None:
        given = self.read()
        new = {zlib.crc32(ascii(warning).encode()): warning for warning in warnings}
        if new := {key: warning for key, warning in new.items() if key not in given.warned}:
            self.write(given._replace(warned=[*given.warned, *new]))
        for warning in new.values():
            tell(warning)

    def forget_old_ones(self) -> None:
        with suppress(OSError):
            for path in self._path.parent.iterdir():
                if path.stat().st_mtime < time.time() - _KEPT_FOR:
                    path.unlink()
