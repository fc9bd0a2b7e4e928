"""One chat, from event to event: what it has been given, and what it needs next."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from gemmamem import limits
from gemmamem.agents.hosts.description import Host
from gemmamem.agents.session import ChatRecord, Given
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.project.project import Project


class HostChat:
    """Each method returns the context to add."""

    def __init__(
        self, host: Host, project: Project, event: dict[str, Any], *, dry_run: bool
    ) -> None:
        self._host, self._project, self._dry_run = host, project, dry_run
        self._agent, self._transcript = event.get("agent_id"), event.get("transcript_path")
        self._record = ChatRecord(
            project.home, host.name, event.get("session_id"), self._agent, dry_run=dry_run
        )

    def start(self, source: object) -> str:
        from gemmamem.agents import start

        given = Given() if source in ("clear", "compact") else self._record.read()
        if source == "resume" and not self._host.resume_keeps_opening:
            given = Given(warned=given.warned)  # The recalled memories may be lost too.
        # Some hosts run the first prompt's hook before this one.
        known = {*given.keys, *given.left_out}
        resumed = given.at_start is not None
        opening = start.opening(self._host, self._project, known, resumed=resumed)
        missing = {*given.left_out, *opening.missing}
        at_start = {*(given.at_start or ()), *opening.keys} - missing
        self._record.write(
            Given(sorted(at_start), given.recalled, given.warned, sorted(missing), self._summary())
        )
        if source == "fork":  # It has a new id, but the opening was copied with the turns.
            return ""
        if line := start.shortfall(self._host, self._project, opening.packed):
            self._project.warn(line)
        return opening.text

    def start_subagent(self) -> str:
        from gemmamem.agents import start

        opening = start.opening(self._host, self._project, subagent=True)
        if self._agent:  # Without an id of its own, the record would be its parent's.
            self._record.write(Given(sorted(opening.keys)))
        return opening.text

    def before_prompt(self, prompt: str) -> str:
        from gemmamem.agents.prompt import recalled

        given, again = self._record.read(), ""
        if self._summary() not in (0, given.summary):
            again = self.start("compact")
            given = self._record.read()
        loaded = self._host.own_files(self._project) if given.at_start is None else []
        found = recalled(
            self._host,
            self._project,
            prompt,
            given.keys,
            loaded,
            dry_run=self._dry_run,
            subagent=bool(self._agent),
        )
        if keys := found.keys:
            self._record.write(given._replace(recalled=[*(given.recalled or ()), *keys]))
        return "\n\n".join(filter(None, [again, found.text]))

    def _summary(self) -> int:
        """Return a checksum of the transcript's latest summary, or 0 if it has none."""
        mark = self._host.compression_mark
        closer = mark.replace(b"<", b"</")
        if mark and self._transcript:
            with suppress(FileError):
                data = read_bytes(Path(self._transcript), None, limits.TRANSCRIPT_BYTES) or b""
                if (start := data.rfind(mark)) >= 0:
                    return zlib.crc32(data[start:].partition(b"\n")[0].partition(closer)[0])
        return 0
