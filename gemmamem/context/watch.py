"""Watches the file system, and keeps a live document fresh until it is told to stop."""

import os
import queue
import re
import stat
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from gemmamem.context import live, live_documents, live_inputs
from gemmamem.context.section_cache import CachedFiles
from gemmamem.disk.locks import BusyError, locked
from gemmamem.disk.open_files import InUseError
from gemmamem.disk.paths import lineage, real
from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.project import discovery, scan
from gemmamem.project.files import FileSet
from gemmamem.project.project import Project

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

QUIET = 0.02  # A burst is over after this many seconds without an event that matters,
LONGEST_BURST = 0.5  # or after this many in all.
LOOK_EVERY = 1.0  # Between events, the inputs are compared this often.
MOST_THREADS = 200  # Each watched folder costs threads; past this the root is watched whole.
_MAY_MATTER = re.compile(r"^\.|\.mdc?$")  # A file of settings or of rules.


class Event(NamedTuple):
    path: str
    is_folder: bool = False
    lost: bool = False  # The system dropped events, so anything may have changed.


class FileState(NamedTuple):
    version: tuple[int, ...]  # It changes when the file does.
    is_link: bool  # Symbolic or hard, so the file has another name.


class Need(IntEnum):
    """The work that a change calls for. A higher value includes the lower ones."""

    NOTHING = 0
    UPDATE = 1  # Read the known files again.
    SEARCH = 2  # First search the tree for memory files.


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
            folder, recursive, _ = key
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                self._watches[key] = self._schedule(folder, recursive)

    def probe(self, spare: Path) -> None:
        """Raise OSError if watches have run out: watchdog then misses new folders in silence."""
        self._observer.unschedule(self._schedule(spare, False))

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def _schedule(self, folder: Path, recursive: bool) -> ObservedWatch:
        return self._observer.schedule(self, str(folder), recursive=recursive, event_filter=_WANTED)


class Watcher:
    """Rebuilds one live document whenever its inputs change, by events or by polling."""

    def __init__(
        self, project: Project, output: Path | None, poll: bool, tell: Callable[[str], None]
    ) -> None:
        self._project, self._output, self._poll, self._tell = project, output, poll, tell
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._folder = project.context_folder
        self._observer: FolderObserver | None = None
        self._path = live_documents.document_path(project, output)
        self._files = CachedFiles(project)
        self._stopped = False
        self._inputs: set[str] = set()
        self._folders_of_inputs: set[str] = set()
        self._top_folders: dict[Path, bool] = {}
        self._last_states: dict[str, FileState | None] = {}
        self._last_warnings: set[str] = set()
        self._next_search = 0.0
        self._new_folders = self._failed = False

    def stop(self) -> None:
        """End `run`. Safe in a signal handler and from another thread."""
        self._stopped = True
        self._events.put(Event(""))

    def run(self, ready: Callable[[Path], None]) -> None:
        self._project.home.prepare_data()
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._folder / "watcher", patience=0))
            except BusyError:
                root = self._project.root
                raise RefusedError(f"Another gemmamem is already watching {root}.") from None
            live_documents.check_destination(self._project, self._path)
            if not self._poll:
                self._observer = FolderObserver(self._events)
                stack.callback(self._stop_observing)
            self._rebuild(Need.SEARCH, quiet=True)
            ready(self._path)
            while not self._stopped:
                need = self._wait() or self._look()
                if need and not self._stopped:
                    self._rebuild(need)

    def _wait(self) -> Need:
        """Wait for a burst of events to end, or for the time of the next look."""
        need = Need.NOTHING
        deadline = latest = time.monotonic() + (LOOK_EVERY if self._observer else LOOK_EVERY / 4)
        while not self._stopped and (left := deadline - time.monotonic()) > 0:
            try:
                found = self._classify(self._events.get(timeout=left))
            except queue.Empty:
                break
            if found:
                now = time.monotonic()
                latest = latest if need else now + LONGEST_BURST
                need, deadline = max(need, found), min(now + QUIET, latest)
        return need

    def _classify(self, event: Event) -> Need:
        project = self._project
        folder, name = os.path.split(event.path)
        if event.lost or event.path in self._folders_of_inputs:
            return Need.SEARCH
        if event.is_folder:
            self._new_folders = True
            in_top = folder == str(project.root) and name != ".git"
            return Need.SEARCH if in_top or name == ".git" else Need.NOTHING
        if name in project.names or _MAY_MATTER.search(name) or event.path in self._inputs:
            path = Path(event.path)
            if name == ".git" or live_inputs.is_ignore_or_settings_file(project, path):
                return Need.SEARCH
            if event.path in self._inputs:
                return Need.UPDATE
            if live_inputs.is_memory_or_rule_file(project, path):
                return Need.SEARCH
        return Need.NOTHING

    def _look(self) -> Need:
        """Check for changes that no event reported. A polling watcher relies on this alone."""
        if self._observer and self._new_folders:
            self._new_folders = False
            self._observe(lambda observer: observer.probe(self._folder / "watcher"))
        # No event tells that a disk has room again, or that the document was closed.
        if (self._failed or not self._observer) and time.monotonic() >= self._next_search:
            return Need.SEARCH
        if not self._failed and not self._path.exists():
            return Need.UPDATE
        if self._project.today != time.strftime("%Y-%m-%d"):  # A memory may have expired.
            return Need.UPDATE
        self._project.files = FileSet()  # Or the last rebuild's private folders would be reused.
        privates = (str(source.path) for source in discovery.private_sources(self._project))
        now = states([*self._inputs, *privates])
        changed = [Path(path) for path in now if now[path] != self._last_states.get(path)]
        if any(live_inputs.is_ignore_or_settings_file(self._project, path) for path in changed):
            return Need.SEARCH
        return Need.UPDATE if changed else Need.NOTHING

    def _rebuild(self, need: Need, *, quiet: bool = False) -> None:
        started = time.monotonic()
        warnings: list[str] = []
        before, in_use, files = states(self._inputs), False, None
        # A failed refresh does not record the files that it found. And the tree lists a linked
        # file under one name only, so when a link goes, only a search finds the other name.
        if self._failed or any(
            _is_link(self._last_states.get(path)) and not _is_link(state)
            for path, state in before.items()
        ):
            need = Need.SEARCH
        try:
            project = self._project = Project(self._project.root, warnings.append)
            files = self._files = CachedFiles(project, self._files)
            if need is Need.SEARCH and self._observer:
                self._top_folders = _folders_to_watch(project)
                self._follow()
            path = self._path = live_documents.document_path(project, self._output)
            self._failed = False
            changed = None if need is Need.SEARCH else ()
            if live.write(project, [path], changed, files=files) and not quiet:
                self._tell(f"Updated {project.show(path)}")
        except (GemmamemError, OSError) as error:
            self._failed, in_use = True, isinstance(error, InUseError)
            warnings.append(f"{error} The last good document stays.")
        for message in warnings:
            if message not in self._last_warnings:
                self._tell(f"Warning: {message}")
        self._last_warnings = set(warnings)
        self._note_inputs(files.inputs if files else set(), before)
        if in_use:  # The time went on waiting, so it says nothing of what a search costs.
            self._next_search = 0.0
        elif need is Need.SEARCH:
            self._next_search = time.monotonic() + max(1.0, 10 * (time.monotonic() - started))

    def _note_inputs(self, inputs: set[Path], before: dict[str, FileState | None]) -> None:
        settings = live_inputs.settings_files(self._project)
        named = {str(path) for path in (*inputs, *settings, *map(real, settings))}
        if named != self._inputs:
            self._inputs = named
            self._folders_of_inputs = {str(folder) for path in inputs for folder in path.parents}
        # An input with no earlier state differs at the next look, which covers a change that
        # came between our reading it and our watching it.
        self._last_states = before
        self._follow()

    def _follow(self) -> None:
        """Watch the top folders, and the nearest existing folder of each input outside them."""
        if not self._observer:
            return
        folders = dict(self._top_folders)
        whole = tuple(
            os.path.join(top, "") for top, recursive in self._top_folders.items() if recursive
        )
        unwatched = {os.path.dirname(path) for path in self._inputs if not path.startswith(whole)}
        for folder in unwatched:
            folders[next(filter(os.path.isdir, lineage(Path(folder))))] = False
        self._observe(lambda observer: observer.follow(folders | self._top_folders))

    def _observe(self, action: Callable[[FolderObserver], object]) -> None:
        """Run `action` on the observer, if there is one. If it fails, switch to polling."""
        try:
            if self._observer:
                action(self._observer)
        except OSError as error:
            self._tell(f"Warning: cannot watch for events ({error.strerror}); polling instead.")
            self._stop_observing()

    def _stop_observing(self) -> None:
        if self._observer:
            self._observer.close()
        self._observer = None


def _folders_to_watch(project: Project) -> dict[Path, bool]:
    """Return the folders to watch, each with whether its subfolders are watched too.

    A recursive watch cannot skip ignored folders, so each top folder is watched separately.
    """
    root = project.root
    if not project.scannable:
        return {root: False}
    with os.scandir(root) as listing:
        folders = {root / entry.name for entry in listing if entry.is_dir(follow_symlinks=False)}
    folders = {f for f in folders if f.name != ".git" and not os.path.lexists(f / ".git")}
    folders -= scan.excluded_folders(project, folders)
    if len(folders) > MOST_THREADS:
        return {root: True}
    return {root: False} | dict.fromkeys(folders, True)


def _is_link(state: FileState | None) -> bool:
    return state is not None and state.is_link


def states(paths: Iterable[str]) -> dict[str, FileState | None]:
    return {path: _state(path) for path in paths}


def _state(path: str) -> FileState | None:
    try:
        status = os.lstat(path)
        if is_symlink := stat.S_ISLNK(status.st_mode):
            status = os.stat(path)
    except OSError:
        return None
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return FileState(version, is_symlink or status.st_nlink > 1)
