"""Takes memories out of the history for good, with their earlier wordings."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from gemmamem.disk.leftovers import REMOVE_IT, Leftovers
from gemmamem.disk.open_files import InUseError
from gemmamem.errors import FileError
from gemmamem.history.changes import ERASURES, File, Record, with_wordings
from gemmamem.history.recorder import History, entries_now
from gemmamem.text.differences import Copy, rewordings, storable
from gemmamem.text.entries import Entry


def ids_of(entries: Iterable[Entry]) -> set[str]:
    """A baseline knows a memory that holds a credential by the id of its other words."""
    return {id for e in entries for id in (e.id, Entry.from_markdown(storable(e.body), e.stamp).id)}


def purge(
    history: History,
    ids: set[str],
    files: Sequence[File],
    cleared: Callable[[File], bool],
    leftovers: Leftovers,
) -> list[tuple[File, Copy]]:
    """Erase the memories that are to leave `files`, and all history of the `cleared` files.

    Return what was erased.
    """
    for baseline in list(history.baselines):
        with leftovers.noting(REMOVE_IT):
            if not history.notice(baseline.file):
                history.baselines.drop(baseline.file)
    records = list(history.log.newest_first())
    # What last stood in a cleared file may have come from another, whose history has it too.
    last = {c.id: f for r in reversed(records) for f, c in (*r.removed(), *r.added())}
    ids = ids | {id for id, file in last.items() if cleared(file)}
    ids |= _reworded_by_hand(records, ids, files)
    kept: list[Record] = []
    erased = []
    for record, doomed in with_wordings(records, ids):
        copies = [*record.removed(), *record.added()]
        doomed |= {copy.id for file, copy in copies if cleared(file)}
        erased += [(file, copy) for file, copy in copies if copy.id in doomed]
        # Half an edit could not be undone, and would read as an addition.
        doomed |= {copy.became for _, copy in copies if copy.id in doomed}
        changes = [change.without(doomed) for change in record.files]
        if record.action in ERASURES or not doomed:
            kept.append(record)
        elif changes := [change for change in changes if change.removed or change.added]:
            kept.append(record._replace(files=changes))
    with leftovers.noting("Delete the memory again") if erased else suppress(InUseError):
        history.log.rewrite(reversed(kept), leftovers)
    return erased


def _reworded_by_hand(records: Sequence[Record], ids: set[str], files: Sequence[File]) -> set[str]:
    """Return the wordings that these memories lost in a project's file or an archive.

    No baseline follows those files, so history has the old wording and no link to the new one.
    """
    ours = [
        (file, copy)
        for record, held in with_wordings(records, ids)
        for file, copy in (*record.removed(), *record.added())
        if copy.id in held
    ]
    found: set[str] = set()
    for file in {*files, *(file for file, _ in ours)}:
        recorded: dict[str, Copy] = {}  # What the file would hold if only we had written it.
        for change in (c for record in reversed(records) for c in record.files if c.file == file):
            for copy in change.removed:
                recorded.pop(copy.id, None)
            recorded |= {copy.id: copy for copy in change.added}
        with suppress(FileError):
            now = entries_now(file)
            gone = recorded.keys() - {entry.id for entry in now}
            olds = [copy.entry for id, copy in recorded.items() if id in gone]
            news = [e for e in now if e.id in ids] + [c.entry for f, c in ours if f == file]
            found |= rewordings(olds, news).keys()
    return found
