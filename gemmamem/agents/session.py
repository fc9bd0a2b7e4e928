"""One chat, and the record of what it has been given, so that nothing is given twice."""

import hashlib
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem import limits
from gemmamem.agents.hosts.description import Host
from gemmamem.disk import json_state
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.project.home import Home
from gemmamem.project.project import Project

_MAX_AGE_SECONDS = 30 * 24 * 3600


class Given(NamedTuple):
    """What a chat has been given so far. Memories are named by their keys."""

    at_start: list[str] | None = None  # None: we did not see the chat start.
    recalled: list[str] | None = None
    warned: Sequence[int] = ()  # Checksums of what the person has been told.
    left_out: Sequence[str] = ()  # What the start had no room for.
    summary: int = 0  # The checksum of the latest summary of a compressed chat.

    @property
    def keys(self) -> set[str]:
        return {*(self.at_start or ()), *(self.recalled or ())}


class Session:
    """The record of one chat or subagent. A dry run reads it, and does not change it."""

    def __init__(
        self, home: Home, host: str, id: object, agent: object = None, *, dry_run: bool = False
    ) -> None:
        key = (host, id, agent) if agent else (host, id)
        digest = hashlib.sha256(ascii(key).encode()).hexdigest()[:24]
        self._home, self._is_stored = home, bool(id) and not dry_run
        self._path = home.data / "sessions" / f"{digest}.json"

    def read(self) -> Given:
        def convert(data: dict[str, Any]) -> Given:
            return Given(**{name: data[name] for name in Given._fields if name in data})

        return json_state.read_or_none(self._path, convert) or Given()

    def write(self, given: Given) -> None:
        """Store the record. A failure is ignored: at worst, the chat is given a memory twice."""
        if self._is_stored:
            with suppress(FileError):
                self._home.prepare_data()
                json_state.lock_and_write(self._path, {"format": 2} | given._asdict())

    def tell_once(self, warnings: Sequence[str], tell: Callable[[str], None]) -> None:
        """Pass on the warnings that this chat has not been shown yet."""
        given = self.read()
        new = {zlib.crc32(ascii(warning).encode()): warning for warning in warnings}
        if new := {key: warning for key, warning in new.items() if key not in given.warned}:
            self.write(given._replace(warned=[*given.warned, *new]))
        for warning in new.values():
            tell(warning)

    def delete_old_sessions(self) -> None:
        """Delete the record of every session that has not changed for 30 days."""
        with suppress(OSError):
            for path in self._path.parent.iterdir():
                if path.stat().st_mtime < time.time() - _MAX_AGE_SECONDS:
                    path.unlink()


class Chat:
    """The chat that a hook's event belongs to."""

    def __init__(self, host: Host, project: Project, event: dict[str, Any]) -> None:
        self.host, self.project, self.subagent = host, project, event.get("agent_id")
        self._transcript = event.get("transcript_path")
        self.session = Session(
            project.home, host.name, event.get("session_id"), self.subagent, dry_run=project.dry_run
        )

    @cached_property
    def summary(self) -> int:
        """A checksum of the transcript's latest summary, or 0 if it has none."""
        mark = self.host.compression_mark
        closer = mark.replace(b"<", b"</")
        if mark and self._transcript:
            with suppress(FileError):
                data = read_bytes(Path(self._transcript), None, limits.TRANSCRIPT_BYTES) or b""
                if (start := data.rfind(mark)) >= 0:
                    return zlib.crc32(data[start:].partition(b"\n")[0].partition(closer)[0])
        return 0

    def was_compressed(self) -> bool:
        """Tell whether the agent has replaced the chat by a summary since we last saw it."""
        return bool(self.summary) and self.summary != self.session.read().summary
