"""Carries out proposals."""

from collections.abc import Sequence

from gemmamem.errors import NotFoundError
from gemmamem.memories import lookup, moving
from gemmamem.memories.removing import safe_removal
from gemmamem.memories.transaction import Transaction
from gemmamem.model import Proposal, TidyResult
from gemmamem.places.project import Project
from gemmamem.places.routing import Route
from gemmamem.stores import access
from gemmamem.stores.interface import Store, Write
from gemmamem.text.copies import extra_copies
from gemmamem.text.entries import Entry, Splice
from gemmamem.text.tokens import tokens_of
from gemmamem.tidying.proposals import EXTRA_COPIES


def certain(proposals: Sequence[Proposal]) -> list[Proposal]:
    """Return those that need no judgement, and touch no file of the team's."""
    return [
        proposal
        for proposal in proposals
        if proposal.kind in ("duplicate", "expired")
        and proposal.memories[0].scope in ("global", "private", "user")
    ]


def apply(
    project: Project, proposals: Sequence[Proposal], user: str | None, *, swap: bool
) -> TidyResult:
    """All removals are one change. With `swap`, the second memory goes and the first stays."""
    removals = [(p, p.memories[-1 if swap else 0]) for p in proposals if p.kind != "misfiled"]
    files = {memory.file for _, memory in removals}
    visible = access.visible(project, all=True, user=user) if removals else []
    stores = {store.active.path: store for store in visible if store.active.path in files}
    with Transaction(project, "tidy", list(stores.values())) as transaction:
        whole: dict[Store, list[Entry]] = {}
        extra: dict[Store, list[Entry]] = {}
        for proposal, memory in removals:
            store = stores.get(memory.file)
            copies = [e for e in store.active.entries() if e.id == memory.id] if store else []
            if not (store and copies):
                raise NotFoundError(f"{memory.id} has changed since, so nothing was tidied.")
            if EXTRA_COPIES in proposal.fix:
                extra.setdefault(store, []).extend(
                    copies[n] for n in extra_copies(copies, project.today)
                )
            else:
                whole.setdefault(store, []).extend(copies)
        writes: list[Write] = [(store.active, Splice(remove=e)) for store, e in extra.items()]
        transaction.write(
            writes + [w for pair in whole.items() for w in safe_removal(project, *pair)]
        )
    for proposal in (proposal for proposal in proposals if proposal.kind == "misfiled"):
        query = lookup.Query([proposal.memories[0].id], proposal.memories[0].file)
        moving.move(project, query, Route("private"))
    gone = (entry for entries in (*whole.values(), *extra.values()) for entry in entries)
    return TidyResult(applied=list(proposals), tokens=tokens_of(gone))
