"""The record of what each chat has been given, so that nothing comes twice or stays when wrong."""

import hashlib
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gemmamem.disk import json_state
from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import real
from gemmamem.errors import FileError, GemmamemError
from gemmamem.model.core import Scope
from gemmamem.project.home import Home
from gemmamem.project.project import Project

FORMAT = 3
_MOST_DAYS = 30
T = TypeVar("T")
#: A memory's text and then its headings. It is empty if it may not be stored, or was deleted.
Wording = Sequence[str]


class Watched(NamedTuple):
    """The memories that a chat has from one file."""

    scope: Scope
    checksum: int  # See `checksum`. It is 0 if the file is yet to be compared with `wordings`.
    wordings: Mapping[str, Wording]  # By key.
    retracted: Sequence[str] = ()  # The keys of those that the chat was told no longer hold.


class Given(NamedTuple):
    """What a chat has been given so far. Memories are named by their keys."""

    at_start: Sequence[str] | None = None  # None: we did not see the chat start.
    recalled: Sequence[str] = ()  # Before a prompt.
    warned: Sequence[int] = ()  # Checksums of what the person has been told.
    left_out: Sequence[str] = ()  # What the start had no room for.
    summary: int = 0  # The checksum of the latest summary of a compressed chat.
    folder_files: Sequence[str] = ()  # The subfolders' files that it has, by their short names.
    by_tools: Sequence[str] = ()  # With those files after the start, or from our own tools.
    reminded: Sequence[str] = ()  # At their moment.
    watched: Mapping[str, Watched] = {}  # By path.
    opened_at: str = ""  # The host's time of the event that the opening answered.
    awaits_prompt: bool = False  # The host will join the opening to the next prompt.

    @property
    def keys(self) -> set[str]:
        return {*(self.at_start or ()), *self.recalled, *self.by_tools, *self.reminded}

    def only(self, keys: set[str]) -> "Given":
        """Return the record without the memories that are not among `keys`."""
        lists: dict[str, Any] = {
            name: [key for key in getattr(self, name) if key in keys]
            for name in ("at_start", "recalled", "by_tools", "reminded")
            if getattr(self, name)
        }
        watched = {
            path: file._replace(wordings={k: w for k, w in file.wordings.items() if k in keys})
            for path, file in self.watched.items()
        }
        return self._replace(watched=watched, **lists)


class Session:
    """The record of one chat or subagent. A dry run reads it, and does not change it."""

    def __init__(
        self, home: Home, host: str, id: object, agent: object = None, *, dry_run: bool = False
    ) -> None:
        key = (host, id, agent) if agent else (host, id)
        digest = hashlib.sha256(ascii(key).encode()).hexdigest()[:24]
        self._home, self._is_stored = home, bool(id) and not dry_run
        self._path = _folder(home) / f"{digest}.json"

    def read(self) -> Given:
        return _read(self._path) or Given()

    def update(self, change: Callable[[Given], tuple[Given, T]]) -> T:
        """Store the record that `change` makes of the present one, and return its other result.

        Hooks run in parallel, so `change` is called again if another has stored a record first.
        A failure to store is ignored: at worst, the chat is given a memory twice.
        """
        before = self.read()
        after, result = change(before)
        if after != before and self._is_stored:
            with suppress(FileError):
                self._home.prepare_data()
                with locked(real(self._path).parent):
                    if (latest := self.read()) != before:
                        after, result = change(latest)
                    _write(self._path, after)
        return result

    def tell_once(self, warnings: Sequence[str], tell: Callable[[str], None]) -> None:
        """Pass on the warnings that this chat has not been shown yet."""
        by_checksum = {zlib.crc32(ascii(warning).encode()): warning for warning in warnings}

        def with_new(given: Given) -> tuple[Given, list[int]]:
            new = [key for key in by_checksum if key not in given.warned]
            return given._replace(warned=[*given.warned, *new]), new

        for key in self.update(with_new):
            tell(by_checksum[key])


def daily_checksum(project: Project, path: Path) -> int:
    """Return what changes with the file, and with the day, on which a memory may expire."""
    return zlib.crc32(
        project.files.read_bytes(real(path)) or b"", zlib.crc32(project.today.encode())
    )


def changed_files(project: Project, given: Given) -> list[str]:
    """Return the watched files that may no longer say what the chat has from them."""
    changed = []
    for path, watched in given.watched.items():
        with suppress(FileError):  # What cannot be read just now has not been removed.
            if watched.checksum != daily_checksum(project, Path(path)):
                changed.append(path)
    return changed


def history_days(project: Project) -> int:
    """Return the setting, or 0. A mistake in the settings must not cost a chat its memories."""
    with suppress(GemmamemError):
        return project.settings.history_days
    return 0


def delete_old(project: Project) -> None:
    """Delete each record that has not changed for 30 days, or for longer than history lasts."""
    days = min(history_days(project) or _MOST_DAYS, _MOST_DAYS)
    with suppress(OSError):
        for path in _folder(project.home).iterdir():
            if path.stat().st_mtime < time.time() - days * 86400:
                path.unlink()


def erase(home: Home, ids: Iterable[str], failures: EraseFailures) -> None:
    """Take the wordings of these memories out of every record. Their keys stay."""
    prefixes = tuple(ids)
    if not (prefixes and _folder(home).is_dir()):
        return
    with failures.collect(REMOVE_IT, any_failure=True), locked(real(_folder(home))):
        for path in _folder(home).glob("*.json"):
            if (given := _read(path)) is None:
                path.unlink()
            elif (erased := _without_wordings(given, prefixes)) != given:
                _write(path, erased)


def _without_wordings(given: Given, ids: tuple[str, ...]) -> Given:
    def blanked(file: Watched) -> Watched:
        wordings = {key: [] if key.startswith(ids) else w for key, w in file.wordings.items()}
        return file._replace(wordings=wordings)

    return given._replace(watched={path: blanked(file) for path, file in given.watched.items()})


def _folder(home: Home) -> Path:
    return home.data / "sessions"


def _read(path: Path) -> Given | None:
    def convert(data: dict[str, Any]) -> Given:
        given = Given(**{name: data[name] for name in Given._fields if data.get(name) is not None})
        return given._replace(watched={path: Watched(*row) for path, row in given.watched.items()})

    return json_state.read_or_none(path, convert)


def _write(path: Path, given: Given) -> None:
    json_state.write(real(path), {"format": FORMAT} | given._asdict(), durable=False)
