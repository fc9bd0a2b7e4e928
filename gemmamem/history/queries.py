"""Reads the history that concerns a project: of the global, private and tree's files."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from itertools import islice
from pathlib import Path

from gemmamem.errors import FileError, RefusedError
from gemmamem.history import recorder
from gemmamem.history.log import Log
from gemmamem.history.recorder import History, project_record_test
from gemmamem.history.records import File, Record, memory_of, with_undone, with_wordings
from gemmamem.markdown.compare import Copy
from gemmamem.markdown.entry import ID_DIGITS, id_prefixes, is_named
from gemmamem.markdown.stamps import format_time
from gemmamem.model.core import Memory
from gemmamem.model.reports import Change
from gemmamem.project.project import Project

_MOST_TRACED = 50  # Each takes a pass over the log.
#: The last result of `authors`, by folder and newest change. The page asks at every key press.
_authors_cache: dict[tuple[Path, int], dict[str, str]] = {}


def project_records(
    history: History, *, with_worktrees: bool = False
) -> Iterator[tuple[Record, int]]:
    """Yield the project's changes, newest first, each with the change that undid it, or 0."""
    shown = project_record_test(history)
    checkout, pairs = history.log.checkout, with_undone(history.log.newest_first())
    return (
        (record, undone_by)
        for record, undone_by in pairs
        if shown(record) or (with_worktrees and checkout.is_of_other_worktree(record))
    )


def changes(
    project: Project, id: str | None, actor: str | None, since: datetime | None, limit: int
) -> list[Change]:
    """Return the project's changes that pass the filters, newest first. A `limit` of 0 is all."""
    if limit < 0:
        raise RefusedError("The limit cannot be negative.")
    with recorder.opened(project) as history:
        if history is None:
            project.warn("History is off: the history_days setting is 0.")
            return []
        try:
            history.record_external_edits()
        except FileError as error:
            project.warn(f"{error} What other programs did lately is not shown.")
        found = project_records(history, with_worktrees=True)
        if id is not None:
            prefixes = tuple(prefix[:ID_DIGITS] for prefix in id_prefixes(id))
            by_number = {record.number: (record, undone_by) for record, undone_by in found}
            records = [record for record, _ in by_number.values()]
            copies = (c for record in records for _, c in (*record.removed(), *record.added()))
            ids = {
                c.id
                for c in copies
                if c.id.startswith(prefixes) or (c.under and is_named(c.entry, prefixes))
            }
            found = (
                by_number[record.number]
                for record, matching in with_wordings(records, ids)
                if matching
            )
        wanted = (
            as_change(record, undone=bool(undone_by))
            for record, undone_by in found
            if actor is None
            or f"{record.actor}:".lower().startswith(f"{actor.lower().strip(':')}:")
            if since is None or datetime.fromtimestamp(record.time) >= since
        )
        return list(islice(wanted, limit or None))


def removed_memories(history: History, prefix: str) -> list[Memory]:
    """Return the memories with this id that only history has. An earlier wording is refused."""
    shown = project_record_test(history)
    newest: dict[str, tuple[File, Copy]] = {}
    with_user = set()
    for record in filter(shown, history.log.newest_first()):
        for file, copy in (*record.added(), *record.removed()):
            if copy.id == prefix[:ID_DIGITS] != prefix and not copy.entry.key.startswith(prefix):
                continue
            if record.with_user and copy.id not in newest:
                with_user.add(copy.id)
            newest.setdefault(copy.id, (file, copy))
    found = [
        (file, copy)
        for id, (file, copy) in newest.items()
        if id.startswith(prefix[:ID_DIGITS])
        if not any(e.id == id and e.key.startswith(prefix) for e in recorder.entries_now(file))
    ]
    for _, copy in found:
        wordings = [copy.id]
        while (last := newest.get(wordings[-1])) and last[1].became not in ("", *wordings):
            wordings.append(last[1].became)
        if wordings[1:]:
            raise RefusedError(
                f"{copy.id} is an earlier wording of {wordings[-1]}. Deleting that erases both."
            )
        if copy.id in with_user:
            history.project.warn(
                f"{copy.id} was moved to or from a user's store. A copy there stays."
            )
    return [memory_of(*pair) for pair in found]


def latest_wordings(project: Project, ids: Collection[str]) -> dict[str, str]:
    """Return, by id, what each of these memories has become by edits and replacements."""
    if not ids:
        return {}
    found = {}
    with recorder.opened(project) as history:
        if history is None:
            return {}
        history.record_external_edits()
        is_ours = project_record_test(history)

        def successor(id: str) -> str:
            records = filter(is_ours, history.log.newest_first(id))
            return next((c.became for r in records for _, c in r.removed() if c.id == id), "")

        for id in islice(ids, _MOST_TRACED):
            wordings = [id]
            while (later := successor(wordings[-1])) and later not in wordings:
                wordings.append(later)
            if wordings[1:]:
                found[id] = wordings[-1]
    return found


def as_change(record: Record, *, undone: bool = False) -> Change:
    return Change(
        change=record.number,
        time=format_time(datetime.fromtimestamp(record.time)),
        actor=record.actor,
        action=record.action,
        removed=[memory_of(*pair) for pair in record.removed()],
        added=[memory_of(*pair) for pair in record.added()],
        erased=record.erased,
        undone=undone,
        undoes=record.undoes or None,
    )


def authors(project: Project) -> Mapping[str, str]:
    """Return, by id, the actor that last saved it. A move, a pin or an undo is no saving."""
    try:
        with recorder.opened(project) as history:
            if history is None:
                return {}
            history.record_external_edits()
            key = (recorder.folder(project), history.log.last)
            if key not in _authors_cache:
                _authors_cache.clear()
                _authors_cache[key] = _read_authors(history.log)
            return _authors_cache[key]
    except FileError as error:
        project.warn(f"{error} Who saved each memory is not shown.")
        return {}


def _read_authors(log: Log) -> dict[str, str]:
    found: dict[str, str] = {}
    for record in (record for record in log.newest_first() if not record.undoes):
        for id in {c.id for _, c in record.added()} - {c.id for _, c in record.removed()}:
            found.setdefault(id, record.actor)
    return found
