"""The proposals that the user has turned down, each known by the ids of its memories."""

import json
from collections.abc import Sequence

from gemmamem.disk import writing
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, NotFoundError
from gemmamem.markdown.entry import id_prefix, memory_key
from gemmamem.model.reports import Proposal
from gemmamem.project.project import Project

FORMAT = 1
_FILE = "kept.json"


def read(project: Project) -> set[frozenset[str]]:
    try:
        return _parsed(project, read_text(project.home.data / _FILE) or "")
    except FileError as error:
        project.warn(f"{error} Proposals that you kept may come again.")
        return set()


def named_by(ids: Sequence[str], proposals: Sequence[Proposal]) -> list[Proposal]:
    """Return the proposal about just these memories; failing that, those about some of them."""
    prefixes = set(map(id_prefix, ids))

    def named(proposal: Proposal) -> set[str]:
        """Return the prefixes that name its memories, if they name them all."""
        hits = [
            {p for p in prefixes if memory_key(memory).startswith(p)}
            for memory in proposal.memories
        ]
        return set().union(*hits) if all(hits) else set()

    found = [proposal for proposal in proposals if named(proposal) == prefixes]
    found = found or list(filter(named, proposals))
    if unused := prefixes.difference(*map(named, found)):
        raise NotFoundError(
            f"No proposal is about just {' and '.join(sorted(unused))}. Give all the ids of one."
        )
    return found


def record(project: Project, proposals: Sequence[Proposal]) -> None:
    new = {frozenset(memory.id for memory in proposal.memories) for proposal in proposals}

    def with_new(text: str) -> str:
        groups = sorted(map(sorted, _parsed(project, text) | new))
        return json.dumps({"format": FORMAT, "kept": groups})

    project.home.prepare_data()
    writing.rewrite(project.home.data / _FILE, with_new, _FILE, writing.PRIVATE)


def _parsed(project: Project, text: str) -> set[frozenset[str]]:
    name = project.show(project.home.data / _FILE)
    if not text:
        return set()
    try:
        data = json.loads(text)
        if data["format"] > FORMAT:
            raise FileError(name, f"has format {data['format']}. Upgrade gemmamem.")
        return {frozenset(map(str, group)) for group in data["kept"]}
    except (ValueError, LookupError, TypeError):
        raise FileError(name, "is damaged. Delete it.") from None
