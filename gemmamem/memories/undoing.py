"""Reverses one change in the files as they are now, so later changes and hand edits stay."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from gemmamem.credentials import WITHHELD
from gemmamem.errors import NotFoundError, RefusedError
from gemmamem.history import queries, recorder
from gemmamem.history.recorder import History
from gemmamem.history.records import ERASURES, File, FileChange, Record, with_undone
from gemmamem.markdown.compare import Copy, checksum
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.lines import split_lines
from gemmamem.markdown.restore import Restore, Returning
from gemmamem.memories import after_write
from gemmamem.memories.transaction import Transaction
from gemmamem.model.reports import Change
from gemmamem.phrases import count
from gemmamem.project.project import Project
from gemmamem.state import imports, sync_state
from gemmamem.stores.files import FileStore, MarkdownList
from gemmamem.stores.interface import Write

_SKIPPED_BY_DEFAULT = ("undo", "expire")


def undo(project: Project, number: int | None, *, dry_run: bool) -> Change:
    """Reverse change `number`, or else the latest, and return the change that does so."""
    with recorder.opened(project) as history:
        if history is None:
            raise RefusedError("Nothing can be undone: the history_days setting is 0.")
        edited_outside = history.record_external_edits()
        if number is None:
            number = _latest_undoable(history, edited_outside)
        files = [change.file for change in _find(history, number)[0].files]
    for file in files:
        if file.root and not os.path.isdir(folder := os.path.dirname(file.path)):
            raise RefusedError(f"Change {number} was made in {folder}, which is gone.")
    stores = {file.path: FileStore(project, file.source) for file in files}
    with Transaction(project, "undo", list(stores.values()), dry_run=dry_run) as transaction:
        history = transaction.history
        assert history
        target, later = _find(history, number)  # Again, now that nobody else can write.
        changes = _without_credentials(project, target)
        lists = [
            stores[file.path].archive if file.archived else stores[file.path].active
            for file in (change.file for change in changes)
        ]
        earlier = list(_removed_earlier(history, target, later))
        restores: list[Write] = []
        removals: list[Write] = []
        for change, memory_list in zip(changes, lists, strict=True):
            restore, removal = _reversal(change, memory_list, later, earlier)
            restores.append((memory_list, restore))
            removals.append((memory_list, removal))
        writes = restores + removals
        if not any(any(edit) for _, edit in writes):
            raise RefusedError(f"Nothing was undone: all that change {number} took out is back.")
        written = transaction.write(
            writes,
            became={copy.became: copy.id for _, copy in target.removed() if copy.became},
            undoes=target,
        )
        for change, memory_list in zip(changes, lists, strict=True):
            # A sync would take a missing archive for a loss, and bring its memories back.
            needless = change.file.archived and not sync_state.is_set_up(project)
            if change.created and not dry_run and (change.file.root or needless):
                memory_list.discard()
        if dry_run:
            transaction.record = transaction.record._replace(number=history.log.last + 1)
    if target.action == "import" and not dry_run:
        imports.forget_change(project, target.number)
    after_write.follow_up(project, written)
    return queries.as_change(transaction.record)


def _latest_undoable(history: History, edited_outside: bool) -> int:
    if edited_outside:
        raise RefusedError(
            "Another program has changed your memories since, so nothing was undone.",
            remedy="pick-change",
            changes=[
                queries.as_change(r, undone=bool(by))
                for r, by in islice(queries.project_records(history), 5)
            ],
        )
    for record, undone_by in queries.project_records(history):
        if not undone_by and record.action not in _SKIPPED_BY_DEFAULT:
            return record.number
    raise NotFoundError("There is nothing to undo.")


def _find(history: History, number: int) -> tuple[Record, list[Record]]:
    """Return the change, if it may be undone, and the later ones, newest first."""
    later: list[Record] = []
    for record, undone_by in with_undone(history.log.newest_first()):
        if record.number != number:
            later.append(record)
        elif undone_by:
            raise RefusedError(f"Change {number} is undone already, by change {undone_by}.")
        elif record.action in ERASURES:
            erased = count(record.erased, "memory")
            raise RefusedError(f"Change {number} deleted {erased} for good, and cannot be undone.")
        elif history.log.checkout.is_of_other_project(record):
            raise RefusedError(f"Change {number} was made in another project that was here.")
        elif record.with_user:
            raise RefusedError(f"Change {number} cannot be undone: users' stores have no history.")
        else:
            return record, later
    raise NotFoundError(f"History has no change {number}. It may have expired, or been erased.")


def _without_credentials(project: Project, record: Record) -> list[FileChange]:
    """Return the record's changes without the memories whose credentials were withheld."""
    copies = [copy for _, copy in (*record.removed(), *record.added())]
    secret = {copy.id for copy in copies if WITHHELD in copy.lines}
    pairs = [{copy.id, copy.became} for copy in copies if secret & {copy.id, copy.became}]
    skipped = secret.union(*pairs)
    if secret and record.ids() <= skipped:
        raise RefusedError(
            f"Change {record.number} cannot be undone: history keeps no credential. "
            "Such a memory can only be deleted."
        )
    if secret:
        project.warn(f"{', '.join(sorted(secret))} is not undone: history keeps no credential.")
    return [change.without(lambda copy: copy.id in skipped) for change in record.files]


def _reversal(
    change: FileChange,
    now: MarkdownList,
    later: Sequence[Record],
    earlier: Sequence[tuple[File, Copy]],
) -> tuple[Restore, Splice]:
    """Return the edit that brings memories back, and the one that then takes others out."""
    by_id: dict[str, list[Entry]] = {}
    for entry in now.entries():
        by_id.setdefault(entry.id, []).append(entry)
    going = []
    for copy in change.added:
        twins, was = by_id.get(copy.id, []), copy.entry
        same = [
            position
            for position, twin in enumerate(twins)
            if copy.is_under(twin.under) and twin.with_under(was.under) == was
        ]
        if not same:
            raise _changed_since(change.file, copy, now.name, later)
        going.append(twins.pop(same[-1]))
    successors = {entry.id: entry for entry in going}
    since = [c for record in reversed(later) for f, c in record.removed() if f == change.file]
    until = [copy for file, copy in earlier if file == change.file]
    present = set(map(checksum, now.document.lines))
    returning = [
        _placed(copy, since, until, present)._replace(
            instead_of=None if copy.anchors else successors.pop(copy.became, None)
        )
        for copy in change.removed
        if copy.has_twin or not any(copy.is_under(e.under) for e in by_id.get(copy.id, ()))
    ]
    replaced = {id(r.instead_of) for r in returning}
    remove = [entry for entry in going if id(entry) not in replaced]
    lead = (change.size, change.lead) if change.lead and remove and not change.created else None
    made = set(map(tuple, change.headings))
    prune = made.__contains__ if made and remove else None
    return Restore(returning), Splice(remove=remove, trim=lead, prune=prune)


def _changed_since(file: File, copy: Copy, name: str, later: Sequence[Record]) -> RefusedError:
    """Return the refusal for a memory that is no longer as the change left it."""
    said = f"{copy.id} in {name} has changed since"
    for record in later:
        if any(f == file and c.entry == copy.entry for f, c in record.removed()):
            return RefusedError(
                f"{said}, in change {record.number} ({record.action} by {record.actor}). "
                "Undo that one first."
            )
    return RefusedError(f"{said}, by another program. Nothing was undone.")


def _removed_earlier(
    history: History, target: Record, later: Sequence[Record]
) -> Iterator[tuple[File, Copy]]:
    """Yield what was gone by the time of `target`, newest first, if any may have come back."""
    seen: set[tuple[File, str]] = set()
    if any(0 < record.undoes < target.number for record in later):
        for record in history.log.newest_first():
            if record.number < target.number:
                seen |= {(file, copy.id) for file, copy in record.added()}
                yield from (pair for pair in record.removed() if (pair[0], pair[1].id) not in seen)
                seen |= {(file, copy.id) for file, copy in record.removed()}


def _placed(
    copy: Copy, since: Sequence[Copy], until: Sequence[Copy], present: set[int]
) -> Returning:
    """Return `copy` with what shows its old place in the file.

    `since` left the file after `copy`, oldest first; `until` left before it, newest first.
    """
    anchors = list(copy.anchors)
    stand_ins = {"above": [copy], "below": [copy]}
    # Where a neighbour has left too, its own neighbour on that side shows the place.
    for other in since if anchors else ():
        lines = _checksums([other])
        for side, chain in stand_ins.items():
            if any(anchor.side == side and anchor.checksum in lines for anchor in anchors):
                anchors += [anchor for anchor in other.anchors if anchor.side == side]
                if not lines & present:
                    chain.append(other)

    def once_beside(chain: Sequence[Copy], side: str) -> frozenset[int]:
        """Return the lines of the memories that had `chain` on that side until they left."""
        found = own = _checksums(chain)
        for other in [*reversed(since), *until] if chain[1:] else until:
            if any(anchor.side == side and anchor.checksum in found for anchor in other.anchors):
                found |= _checksums([other])
        return found - own

    return Returning(
        copy._replace(anchors=sorted(anchors, key=lambda anchor: anchor.side == "heading")),
        behind=once_beside(stand_ins["above"], "below"),
        ahead_of=once_beside(stand_ins["below"], "above"),
    )


def _checksums(copies: Sequence[Copy]) -> frozenset[int]:
    """Blank lines are left out: their checksum stands for the start of the file."""
    lines = (line for copy in copies for line in split_lines(copy.lines))
    return frozenset(checksum(line) for line in lines if line.strip())
