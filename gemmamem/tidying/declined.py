"""The proposals that the user has turned down, each known by the ids of its memories."""

from collections.abc import Callable, Sequence

from gemmamem.disk import json_state
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import real
from gemmamem.errors import FileError, NotFoundError
from gemmamem.markdown.entry import Entry, id_prefixes, is_id, is_named
from gemmamem.markdown.stamps import NO_STAMP
from gemmamem.model.core import Memory
from gemmamem.model.reports import Proposal
from gemmamem.project.project import Project

FORMAT = 1
_FILE = "kept.json"
_Groups = set[frozenset[str]]


def read(project: Project) -> _Groups:
    """Return the memory ids of each declined proposal. An unreadable file only warns."""
    try:
        return _stored(project)
    except FileError as error:
        project.warn(f"{error} Proposals that you kept may come again.")
        return set()


def named_by(ids: Sequence[str], proposals: Sequence[Proposal]) -> list[Proposal]:
    """Return the proposal about just these memories; failing that, those about some of them."""
    names = {id.strip().lower() if is_id(id) else id for id in ids}

    def named(proposal: Proposal) -> set[str]:
        """Return the names that name its memories, if they name them all."""
        hits = [
            {name for name in names if is_named(_entry(memory), id_prefixes(name))}
            for memory in proposal.memories
        ]
        return set().union(*hits) if all(hits) else set()

    found = [proposal for proposal in proposals if named(proposal) == names]
    found = found or list(filter(named, proposals))
    if unused := names.difference(*map(named, found)):
        raise NotFoundError(
            f"No proposal is about just {' and '.join(sorted(unused))}. Give all the ids of one."
        )
    return found


def record(project: Project, proposals: Sequence[Proposal]) -> None:
    new = {frozenset(memory.id for memory in proposal.memories) for proposal in proposals}
    _change(project, lambda groups: groups | new)


def forget(project: Project, ids: Sequence[str]) -> None:
    _change(project, lambda groups: groups - {frozenset(ids)})


def _change(project: Project, changed: Callable[[_Groups], _Groups]) -> None:
    project.home.prepare_data()
    path = real(project.home.data / _FILE)
    with locked(path.parent):
        groups = sorted(map(sorted, changed(_stored(project))))
        json_state.write(path, {"format": FORMAT, "kept": groups})


def _stored(project: Project) -> _Groups:
    path = project.home.data / _FILE
    groups = json_state.read(
        path,
        lambda data: {frozenset(map(str, group)) for group in data["kept"]},
        format=FORMAT,
        name=project.show(path),
        may_be_empty=True,
    )
    return groups or set()


def _entry(memory: Memory) -> Entry:
    return Entry.from_fact(memory.text, NO_STAMP).with_under(memory.under)
