"""The chat that a hook's event belongs to."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem import limits
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.hosts.description import Host
from gemmamem.model.core import Memory
from gemmamem.project.project import Project
from gemmamem.state.sessions import Session

#: Stands for the checksum of a summary that is about to be written.
COMPACTING = -1


class Chat:
    """A chat or a subagent, with its host, its project and its record."""

    def __init__(self, host: Host, project: Project, event: dict[str, Any]) -> None:
        self.host, self.project, self.subagent = host, project, event.get("agent_id")
        self.time = str(event.get("timestamp") or "")
        self._transcript = event.get("transcript_path")
        self.session = Session(
            project.home, host.name, event.get("session_id"), self.subagent, dry_run=project.dry_run
        )

    def session_with_id(self, id: object) -> Session:
        return Session(self.project.home, self.host.name, id, dry_run=self.project.dry_run)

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

    def needs_opening(self) -> bool:
        """Tell whether the agent has replaced the chat by a summary since its last opening."""
        last = self.session.read().summary
        return last == COMPACTING or self.summary not in (0, last)


class Told(NamedTuple):
    """The text for the agent, and what went into it."""

    text: str = ""
    given: Sequence[Memory] = ()
    left_out: Sequence[Memory] = ()
