"""Takes memories out of the history for good, with their earlier wordings."""

from collections.abc import Collection, Iterable

from gemmamem.history.changes import ERASURES, File, Record, with_wordings
from gemmamem.history.recorder import History
from gemmamem.text.credentials import withheld
from gemmamem.text.differences import Copy
from gemmamem.text.facts import fact_id


def ids_of(texts: Iterable[str]) -> set[str]:
    """A baseline knows a memory that holds a credential by the id of its other words."""
    return {fact_id(spelled) for text in texts for spelled in (text, withheld(text))}


def purge(history: History, ids: set[str], paths: Collection[str]) -> list[tuple[File, Copy]]:
    """Erase these memories, and all history of the files at `paths`. Return what was erased."""
    for baseline in list(history.baselines):
        if not history.notice(baseline.file):
            history.baselines.drop(baseline.file)
    records = list(history.log.newest_first())
    # What last stood in one of these files may have come from another, whose history has it too.
    last = {c.id: f for r in reversed(records) for f, c in (*r.removed(), *r.added())}
    ids = ids | {id for id, file in last.items() if file.path in paths}
    kept: list[Record] = []
    erased = []
    for record, doomed in with_wordings(records, ids):
        copies = [*record.removed(), *record.added()]
        doomed |= {copy.id for file, copy in copies if file.path in paths}
        erased += [(file, copy) for file, copy in copies if copy.id in doomed]
        # Half an edit could not be undone, and would read as an addition.
        doomed |= {copy.became for _, copy in copies if copy.id in doomed}
        files = [change.without(doomed) for change in record.files]
        if record.action in ERASURES or not doomed:
            kept.append(record)
        elif files := [change for change in files if change.removed or change.added]:
            kept.append(record._replace(files=files))
    history.log.rewrite(reversed(kept))
    history.log.erase_set_aside()
    return erased
