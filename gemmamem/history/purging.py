"""Takes memories out of the history for good, with their earlier wordings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.disk.open_files import InUseError
from gemmamem.errors import FileError
from gemmamem.history import recorder
from gemmamem.history.recorder import History, entries_now
from gemmamem.history.records import ERASURES, File, Record
from gemmamem.markdown.compare import Copy, rewordings
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.redaction import without_credentials


class Name(NamedTuple):
    """What history knows a memory by. With no `under`, it may stand under any heading."""

    id: str
    under: Sequence[str] | None = None


class _Names:
    """A set of names, which tells whether a copy in history is one of those memories."""

    def __init__(self, names: Iterable[Name]) -> None:
        self.by_id: dict[str, list[Sequence[str] | None]] = {}
        self.add(names)

    def add(self, names: Iterable[Name]) -> None:
        for id, under in names:
            if under not in self.by_id.setdefault(id, []):
                self.by_id[id].append(under)

    def __contains__(self, copy: Copy) -> bool:
        return any(map(copy.is_under, self.by_id.get(copy.id, ())))


def purge(
    history: History,
    names: Sequence[Name],
    files: Sequence[File],
    is_cleared: Callable[[File], bool],
    failures: EraseFailures,
) -> list[tuple[File, Copy]]:
    """Erase the memories that are to leave `files`, and all history of the cleared files.

    The same words keep their history in another project, and in a file that still has them.
    Return what was erased.
    """
    for baseline in list(history.baselines):
        with failures.collect(REMOVE_IT):
            if not (
                history.watched_name(baseline.file)
                and history.record_external_edits_of(baseline.file)
            ):
                history.baselines.drop(baseline.file)
    records = list(history.log.newest_first())
    is_here, paths = recorder.project_file_test(history.project), {file.path for file in files}
    staying = cache(_names_now)

    def may_go(record: Record, file: File, copy: Copy) -> bool:
        if file.path in paths or is_cleared(file):
            return True
        return (record.with_user or is_here(file)) and copy not in staying(file)

    # What last stood in a cleared file may have come from another, whose history has it too.
    last = {
        copy.id: (file, copy)
        for record in reversed(records)
        for file, copy in (*record.removed(), *record.added())
    }
    last_in_cleared = [copy for file, copy in last.values() if is_cleared(file)]
    names = [*names, *(Name(copy.id, copy.under) for copy in last_in_cleared)]
    found = [pair for _, pairs in _traced(records, names, may_go) for pair in pairs]
    names += _changed_by_hand(records, _Names(names), found, files)
    remaining: list[Record] = []
    erased = []
    for record, leaving in _traced(records, names, may_go):
        leaving += [pair for pair in (*record.removed(), *record.added()) if is_cleared(pair[0])]
        erased += leaving
        going = _Names(Name(copy.id, copy.under) for _, copy in leaving)
        # Half an edit could not be undone, and would read as an addition.
        going.add(Name(copy.became) for _, copy in leaving if copy.became not in ("", copy.id))
        changes = [change.without(going.__contains__) for change in record.files]
        if record.action in ERASURES or not leaving:
            remaining.append(record)
        elif changes := [change for change in changes if change.removed or change.added]:
            remaining.append(record._replace(files=changes))
    with failures.collect("Delete the memory again") if erased else suppress(InUseError):
        history.log.rewrite(reversed(remaining), failures)
    return erased


def names_of(entries: Iterable[Entry]) -> Iterator[Name]:
    """Yield the names that history may know `entries` by.

    A baseline knows a memory that holds a credential by the id of its other words.
    """
    for entry in entries:
        yield Name(entry.id, entry.under)
        if (stored := without_credentials(entry.body)) != entry.body:
            yield Name(Entry.from_markdown(stored, entry.stamp).id)


def _traced(
    newest_first: Sequence[Record],
    names: Iterable[Name],
    may_go: Callable[[Record, File, Copy], bool],
) -> Iterator[tuple[Record, list[tuple[File, Copy]]]]:
    """Yield each record with its copies of these memories, back through edits and moves."""
    wanted = _Names(names)
    sources: set[tuple[str, str]] = set()  # The path that each came from, and its id there.
    for record in newest_first:
        added, removed = (
            [
                (file, copy)
                for file, copy in pairs
                if copy in wanted
                and ((file.path, copy.id) in sources or may_go(record, file, copy))
            ]
            for pairs in (record.added(), record.removed())
        )
        arrived = _Names(Name(copy.id, copy.under) for _, copy in added)
        earlier = [
            (file, copy)
            for file, copy in record.removed()
            if copy in arrived or copy.became in arrived.by_id
        ]
        wanted.add(Name(copy.id, copy.under) for _, copy in earlier)
        sources |= {(file.path, copy.id) for file, copy in earlier}
        yield record, [*removed, *earlier, *added]


def _names_now(file: File) -> _Names:
    names = _Names(())
    for archived in (False, True):
        with suppress(FileError):
            names.add(Name(e.id, e.under) for e in entries_now(file._replace(archived=archived)))
    return names


def _changed_by_hand(
    records: Sequence[Record],
    wanted: _Names,
    found: Sequence[tuple[File, Copy]],
    files: Sequence[File],
) -> Iterator[Name]:
    """Yield the wordings and headings that these memories lost in an editor.

    History has the old one, and no link to the new.
    """
    for file in {*files, *(file for file, _ in found)}:
        recorded: dict[str, Copy] = {}  # What the file would hold if only we had written it.
        for change in (c for record in reversed(records) for c in record.files if c.file == file):
            for copy in change.removed:
                recorded.pop(copy.entry.key, None)
            recorded |= {copy.entry.key: copy for copy in change.added}
        with suppress(FileError):
            now = entries_now(file)
            present = _Names(Name(entry.id, entry.under) for entry in now)
            gone = [copy for copy in recorded.values() if copy not in present]
            successors = [e for e in now if e.id in wanted.by_id]
            successors += [copy.entry for other, copy in found if other == file]
            became = rewordings([copy.entry for copy in gone], successors)
            yield from (Name(copy.id, copy.under) for copy in gone if copy.entry.id in became)
