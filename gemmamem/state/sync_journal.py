"""What our commands have done since the last sync, which the files alone would not tell it.

A file does not show that a fact was added again, or whether one expired or was deleted. The
journal has no text: it knows a memory by its key, and its labels by checksums.
"""

import json
import os
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk import json_state, writing
from gemmamem.disk.locks import locked
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.limits import DOCUMENT_BYTES
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.stamps import Stamp
from gemmamem.project.project import Project
from gemmamem.state import sync_state
from gemmamem.state.sync_state import place_of

FIELDS = ("archived", "body", *Stamp._fields)
FORGET = "forget"  # The action of a `clear` that must not reach other machines.


class Step(NamedTuple):
    """What became of one memory. With neither fingerprint, only history had it."""

    place: str  # Of its memory file: see `place_of`. For a team's file, the path.
    key: str
    before: str = ""
    after: str = ""
    lapsed: bool = False  # It expired, or was evicted by the limit.
    saved: bool = False  # It was put there, though it may have been there already.
    made: bool = False  # The memory file did not exist.
    root: str = ""  # Of the project, for a team's file.

    @property
    def has_come(self) -> bool:
        """Whether the change put the memory there. An erasure also notes copies that stay."""
        return bool(self.after) and (self.saved or not self.before)


class Event(NamedTuple):
    """One command's line in the journal."""

    id: str
    action: str
    steps: Sequence[Step]
    became: Mapping[str, str]  # The new id of each reworded memory.


def values(entry: Entry, archived: object) -> tuple[Any, ...]:
    """Return what the memory has for each of `FIELDS`."""
    return (archived, entry.body, *entry.stamp)


def fingerprint(entry: Entry, archived: bool) -> str:
    """Return a checksum of each of the memory's `FIELDS`, joined by commas."""
    sums = (f"{zlib.crc32(ascii(v).encode()):x}" if v else "" for v in values(entry, archived))
    return ",".join(sums)


def fields_of(fingerprint: str) -> dict[str, str]:
    return dict(zip(FIELDS, fingerprint.split(","), strict=True))


def note(project: Project, action: str, steps: Sequence[Step], became: Mapping[str, str]) -> None:
    """Append an event to the journal. Call this before the files are written."""
    if action == "clear" and not sync_state.is_set_up(project):
        action = FORGET
    project.home.prepare_data()
    event = Event(os.urandom(8).hex(), action, steps, became)
    with locked((path := _path(project)).parent):
        try:
            flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
            with open(os.open(path, flags, writing.PRIVATE), "ab") as file:
                file.write(_line(event))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise FileError(path, f"cannot be written: {error.strerror}.") from error


def read(project: Project) -> list[Event]:
    events, path = list(_format_1_events(project)), _path(project)
    for line in (read_bytes(path, limit=DOCUMENT_BYTES) or b"").splitlines():
        with suppress(ValueError, TypeError):  # A crash cut it short, before any file was written.
            format, id, action, steps, became = json.loads(line)
            json_state.check_format(path, format, sync_state.FORMAT)
            events.append(Event(id, action, [Step(*step) for step in steps], dict(became)))
    return events


def drop(project: Project, ids: Collection[str]) -> None:
    if ids:
        with locked(_path(project).parent):
            _rewrite(project, [event for event in read(project) if event.id not in ids])


def mark_clears_as_local(project: Project) -> None:
    """Mark every `clear` in the journal as one that must not reach other machines."""
    with locked(_path(project).parent):
        events = (e._replace(action=FORGET) if e.action == "clear" else e for e in read(project))
        _rewrite(project, list(events))


def _rewrite(project: Project, events: Sequence[Event]) -> None:
    if events:
        writing.overwrite(_path(project), b"".join(map(_line, events)))
    else:
        _path(project).unlink(missing_ok=True)
    for path in _format_1_files(project):
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()


def _line(event: Event) -> bytes:
    """Encode an event as a line.

    The line end comes first, so that a line which was cut short spoils no other.
    """
    return b"\n" + json.dumps([sync_state.FORMAT, *event], separators=(",", ":")).encode()


def _format_1_events(project: Project) -> Iterator[Event]:
    """Yield the events of the old format, which has only deletions, in a file for each command."""
    for path in _format_1_files(project):
        steps = sync_state.load(
            path, lambda data: [Step(place_of(file), id) for file, id, _ in data["deleted"]]
        )
        yield Event(path.stem, "delete", steps or [], {})


def _format_1_files(project: Project) -> Iterable[Path]:
    return sorted(sync_state.folder(project).glob("deleted/*.json"))


def _path(project: Project) -> Path:
    return sync_state.folder(project) / sync_state.JOURNAL / "events"
