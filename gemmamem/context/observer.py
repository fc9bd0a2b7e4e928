"""File system events for a set of folders, by watchdog."""

import os
import queue
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

#: Opening and closing are left out, or reading a file would count as a change.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


class Event(NamedTuple):
    path: str
    is_folder: bool = False
    lost: bool = False


class FolderObserver(events.FileSystemEventHandler):
    """Puts events on a queue. Nothing else runs on watchdog's threads, which an error would end."""

    def __init__(self, sink: "queue.SimpleQueue[Event]") -> None:
        self._sink = sink
        self._watches: dict[tuple[Path, bool, int], ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        lost = isinstance(event, events.EventsLostEvent)
        for path in filter(None, (event.src_path, event.dest_path)):
            self._sink.put(Event(os.fsdecode(path), event.is_directory, lost))

    def follow(self, folders: Mapping[Path, bool]) -> None:
        """Watch only `folders`. Each maps to whether its subfolders are watched too.

        Raises OSError when the system has no more watches to give.
        """
        wanted = set()
        for folder, recursive in folders.items():
            with suppress(OSError):  # A folder that was replaced needs a new watch.
                wanted.add((folder, recursive, os.stat(folder).st_ino))
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        for key, watch in list(self._watches.items()):
            if key not in wanted or watch not in alive:
                self._observer.unschedule(self._watches.pop(key))
        for key in wanted - set(self._watches):
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                self._watches[key] = self._schedule(key[0], key[1])

    def probe(self, spare: Path) -> None:
        """Raise OSError if watches have run out: watchdog then misses new folders in silence."""
        self._observer.unschedule(self._schedule(spare, False))

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def _schedule(self, folder: Path, recursive: bool) -> ObservedWatch:
        return self._observer.schedule(self, str(folder), recursive=recursive, event_filter=_WANTED)
