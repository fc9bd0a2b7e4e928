"""Carries out proposals, or turns them down."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gemmamem.errors import NotFoundError, RefusedError
from gemmamem.markdown.entry import Entry, Splice, extra_copies, memory_key, tokens_of
from gemmamem.memories import after_write, lookup, moving, planning
from gemmamem.memories.removing import safe_removal, unrestorable
from gemmamem.memories.transaction import Transaction
from gemmamem.model.core import Memory
from gemmamem.model.reports import Proposal, TidyResult
from gemmamem.project.project import Project
from gemmamem.project.routing import Route
from gemmamem.state import imports
from gemmamem.stores import access
from gemmamem.stores.interface import Store, Write
from gemmamem.tidying import declined
from gemmamem.tidying.proposals import EXTRA_COPIES

#: Keeping such a proposal's memory cuts it loose from the file that it was imported from.
_ADOPTING = ("stale", "copied")


def certain(proposals: Sequence[Proposal]) -> list[Proposal]:
    """Return the proposals that need no judgement, and touch no file of the team's."""
    return [
        proposal
        for proposal in proposals
        if proposal.kind in ("duplicate", "expired", "copied")
        and proposal.memories[0].scope in ("global", "private", "user")
    ]


def apply(
    project: Project, proposals: Sequence[Proposal], user: str | None, *, swap: bool
) -> TidyResult:
    """Carry out the proposals. All their removals are one change in history.

    With `swap`, the second memory of a pair goes and the first stays.
    """
    removals = [
        (proposal, proposal.memories[::-1] if swap else proposal.memories)
        for proposal in proposals
        if proposal.kind != "misfiled"
    ]
    _refuse_both_sides([pair for proposal, pair in removals if EXTRA_COPIES not in proposal.fix])
    stores = _stores(project, (memory for _, pair in removals for memory in pair), user)
    with Transaction(project, "tidy", list(stores.values())) as transaction:
        whole: dict[Store, list[Entry]] = {}
        extra: dict[Store, list[Entry]] = {}
        for proposal, (memory, *staying) in removals:
            for other in staying:
                _find(stores, other)
            store, copies = _find(stores, memory)
            if EXTRA_COPIES in proposal.fix:
                extra.setdefault(store, []).extend(
                    copies[n] for n in extra_copies(copies, project.today)
                )
            else:
                leaving = whole.setdefault(store, [])
                if copies[0] not in leaving:  # Swapped proposals may name one memory twice.
                    leaving += copies
        writes: list[Write] = [
            (store.active, Splice(remove=entries)) for store, entries in extra.items()
        ]
        archiving = {}
        for store, entries in whole.items():
            writes += safe_removal(project, store, entries)
            archiving[store] = unrestorable(project, store, entries)
        written = transaction.write(writes)
        archived = [m for pair in archiving.items() for m in planning.locate(*pair)]
    after_write.follow_up(project, written)
    for proposal in (proposal for proposal in proposals if proposal.kind == "misfiled"):
        query = lookup.Query([memory_key(proposal.memories[0])], proposal.memories[0].file)
        for moved in moving.move(project, query, Route("private")):
            archived += moved.evicted
    gone = (entry for entries in (*whole.values(), *extra.values()) for entry in entries)
    return TidyResult(applied=list(proposals), tokens=tokens_of(gone), archived=archived)


def keep(
    project: Project, ids: Sequence[str], proposals: Sequence[Proposal], user: str | None
) -> list[Proposal]:
    """Turn down the proposals that `ids` name, and return them.

    An expired memory loses its last day, or the next chat would remove it all the same.
    """
    found = declined.named_by(ids, proposals)
    if expired := [proposal.memories[0] for proposal in found if proposal.kind == "expired"]:
        _renew(project, expired, user)
    if others := [proposal for proposal in found if proposal.kind != "expired"]:
        declined.record(project, others)
        adopted = [p.memories[0].id for p in others if p.kind in _ADOPTING]
        imports.set_adopted(project, adopted, True)
    return found


def propose_again(project: Project, kind: str, ids: Sequence[str]) -> None:
    """Take back the `keep` of the proposal about these memories."""
    declined.forget(project, ids)
    if kind in _ADOPTING:
        imports.set_adopted(project, ids[:1], False)


def _renew(project: Project, memories: Sequence[Memory], user: str | None) -> None:
    """Lift the last day of these expired memories, as one change."""
    stores = _stores(project, memories, user)
    with Transaction(project, "edit", list(stores.values())) as transaction:
        renewed: dict[Store, list[tuple[Entry, Entry]]] = {}
        for store, copies in (_find(stores, memory) for memory in memories):
            renewed.setdefault(store, []).extend(
                (entry, entry.restamped(entry.stamp._replace(until=None)))
                for entry in copies
                if entry.stamp.has_expired(project.today)
            )
        writes = [(store.active, Splice(replace=pairs)) for store, pairs in renewed.items()]
        written = transaction.write(writes)
    after_write.follow_up(project, written)


def _refuse_both_sides(pairs: Sequence[Sequence[Memory]]) -> None:
    """Raise if one proposal removes a memory that another needs to stay.

    The proposals of one run never clash, but those of several runs may, and swapped ones too.
    """
    leaving = {(memory.file, memory_key(memory)) for memory, *_ in pairs}
    for memory, *staying in pairs:
        for other in staying:
            if (other.file, memory_key(other)) in leaving:
                raise RefusedError(
                    f"Both {memory.id} and {other.id} would go, so nothing was tidied. "
                    "Apply these proposals one at a time."
                )


def _stores(
    project: Project, memories: Iterable[Memory], user: str | None
) -> dict[Path | None, Store]:
    files = {memory.file for memory in memories}
    visible = access.visible(project, all=True, user=user) if files else []
    return {store.active.path: store for store in visible if store.active.path in files}


def _find(stores: Mapping[Path | None, Store], memory: Memory) -> tuple[Store, list[Entry]]:
    """Return the store of `memory`, and the copies of it that are there now."""
    store = stores.get(memory.file)
    key = memory_key(memory)
    copies = [entry for entry in store.active.entries() if entry.key == key] if store else []
    if not (store and copies):
        raise NotFoundError(f"{memory.id} has changed since, so nothing was tidied.")
    return store, copies
