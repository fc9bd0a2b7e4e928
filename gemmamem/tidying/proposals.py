"""Finds expired, duplicate, stale, similar and misfiled memories, for `tidy` and `check`.

Each fix works whichever others ran first: no memory has two fixes, and no fix removes a memory
that another fix relies on to stay.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gemmamem import limits
from gemmamem.context import other_rules
from gemmamem.context.render import covers
from gemmamem.disk import git
from gemmamem.disk.paths import real
from gemmamem.disk.reading import check_size, decode
from gemmamem.errors import GemmamemError
from gemmamem.language.similarity import similar_pairs
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import (
    Entry,
    adds_nothing,
    effective_dates,
    extra_copies,
    fact_id,
    lasts_as_long,
    normal_text,
)
from gemmamem.markdown.headings import headings_key
from gemmamem.memories.removing import locating_arguments, removal_command
from gemmamem.model.core import SHARED, Memory
from gemmamem.model.reports import Proposal, ProposalKind
from gemmamem.phrases import with_labels
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state import imports
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList
from gemmamem.tidying import declined
from gemmamem.tidying.misfiled import project_references, without_name
from gemmamem.tidying.project_tree import ProjectTree
from gemmamem.tidying.stale.finder import missing_names
from gemmamem.transfer import copies

EXTRA_COPIES = "--extra-copies"
#: What a fix acts on: a file's copies of one fact.
Key = tuple[MemoryList, str]

#: The remote's comes first, since a commit that was never pushed may yet be dropped.
_USUAL_REFS = (
    *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")),
    *(f"refs/heads/{name}" for name in ("main", "master")),
)


class Member(NamedTuple):
    """A memory under examination, with the list and the file that it is in."""

    memory_list: MemoryList
    source: Source
    entry: Entry
    memory: Memory
    date: str  # For an undated memory, that of the next dated one.

    @property
    def key(self) -> Key:
        return self.memory_list, self.entry.key

    @property
    def unambiguous_id(self) -> str:
        """Its id, with more digits if another memory in its file has the same."""
        id, key = self.entry.id, self.entry.key
        return key if any(e.id == id and e.key != key for e in self.memory_list.entries()) else id


class Candidate(NamedTuple):
    """A proposal that has no command for its fix yet."""

    kind: ProposalKind
    members: Sequence[Member]  # The fix is for the first.
    reason: str
    extra_only: bool = False  # Another copy in the same file stays.
    missing: str = ""  # The kind of thing that a stale one names.


def readable_lists(project: Project, user: str | None) -> list[MemoryList]:
    stores = access.visible(project, all=True, user=user)
    return [memory_list for _, memory_list in access.readable(project, stores)]


def find(project: Project, lists: Sequence[MemoryList], user: str | None) -> list[Proposal]:
    return [as_proposal(project, candidate, user) for candidate in candidates(project, lists)]


def candidates(project: Project, lists: Sequence[MemoryList]) -> list[Candidate]:
    """Return what may be wrong in `lists`, the surest kinds first."""
    groups: dict[Key, list[Member]] = {}
    for member in examined(project, lists):
        groups.setdefault(member.key, []).append(member)
    declined_ids, tree = declined.read(project), ProjectTree(project)
    chosen: dict[Key, Candidate] = {}
    leaving: set[Key] = set()
    staying: set[Key] = set()

    def offer(found: Iterable[Candidate]) -> None:
        for candidate in found:
            target, *others = (member.key for member in candidate.members)
            ids = frozenset(member.entry.id for member in candidate.members)
            # An expired memory is kept by lifting its last day, not by declining the proposal.
            if target in chosen or (ids in declined_ids and candidate.kind != "expired"):
                continue
            if candidate.kind != "misfiled" and not candidate.extra_only:
                if target in staying or leaving.intersection(others):
                    continue
                leaving.add(target)
                staying.update(others)
            chosen[target] = candidate

    offer(_expired(project, groups.values()))
    unexpired = [
        [member for member in group if not member.entry.stamp.has_expired(project.today)]
        for group in groups.values()
    ]
    offer(_duplicates(project, list(filter(None, unexpired))))
    offer(_extra_copies(project, groups.values()))
    rest = [group[0] for group in unexpired if group and group[0].key not in leaving]
    offer(_imported_copies(project, [m for m in rest if m.source.scope in ("global", "private")]))
    rest = [member for member in rest if member.key not in leaving]
    offer(_stale(tree, [member for member in rest if member.source.folder]))
    offer(_similar(project, rest))
    offer(_misfiled(tree, [member for member in rest if member.source.scope == "global"]))
    # The move merges a global memory with its private copy, which is then the only one.
    moving = {key for key, candidate in chosen.items() if candidate.kind == "misfiled"}
    return [
        candidate
        for candidate in chosen.values()
        if candidate.kind != "duplicate" or candidate.members[1].key not in moving
    ]


def examined(project: Project, lists: Sequence[MemoryList]) -> list[Member]:
    """Return the memories in order. Past the limit, short files and the ends of files win."""
    room, characters = limits.TIDIED_MEMORIES, limits.TIDIED_CHARACTERS
    wanted: dict[MemoryList, set[str]] = {}
    for memory_list in sorted(lists, key=lambda memory_list: len(memory_list.entries())):
        ids = wanted[memory_list] = set()
        for entry in reversed(memory_list.entries()):
            if entry.id in ids:
                continue
            if room and len(entry.text) <= characters:
                room, characters = room - 1, characters - len(entry.text)
                ids.add(entry.id)
    members = [
        member
        for memory_list in lists
        for member in _members(project, memory_list, wanted[memory_list])
    ]
    if len(members) < (total := sum(len(memory_list.entries()) for memory_list in lists)):
        project.warn(
            f"Only {len(members):,} of {total:,} memories were examined: the limit is "
            f"{limits.TIDIED_MEMORIES:,}, or {limits.TIDIED_CHARACTERS:,} characters. "
            "The earliest of the longest files were left out."
        )
    return members


def as_proposal(project: Project, candidate: Candidate, user: str | None) -> Proposal:
    target = candidate.members[0]
    memories = [member.memory for member in candidate.members]
    if candidate.kind == "misfiled":
        fix = ["move", target.unambiguous_id, "--scope", "private"]
    elif candidate.extra_only:
        fix = ["remove", target.unambiguous_id, EXTRA_COPIES]
    else:
        fix = [removal_command(project, target.entry, target.source.scope), target.unambiguous_id]
    fix += locating_arguments(project, memories[0], user, in_project=candidate.kind == "misfiled")
    return Proposal(kind=candidate.kind, memories=memories, reason=candidate.reason, fix=fix)


def _members(project: Project, memory_list: MemoryList, ids: set[str]) -> Iterator[Member]:
    source = memory_list.source or Source(project.root, "user")
    entries = memory_list.entries()
    dates = effective_dates([entry.stamp.created for entry in entries])
    for entry, memory, date in zip(entries, memory_list.memories(), dates, strict=True):
        if entry.id in ids:
            yield Member(memory_list, source, entry, memory, date)


def _expired(project: Project, groups: Iterable[list[Member]]) -> Iterator[Candidate]:
    for group in groups:
        if over := [member for member in group if member.entry.stamp.has_expired(project.today)]:
            reason = f"Its last day was {over[0].entry.stamp.until}."
            yield Candidate("expired", over[:1], reason, extra_only=len(over) < len(group))


def _extra_copies(project: Project, groups: Iterable[list[Member]]) -> Iterator[Candidate]:
    for group in (group for group in groups if len(group) > 1):
        if extra := extra_copies([member.entry for member in group], project.today):
            keeper = next(member for n, member in enumerate(group) if n not in extra)
            reason = "The same file has it more than once."
            yield Candidate("duplicate", [group[extra[0]], keeper], reason, extra_only=True)


def _duplicates(project: Project, groups: Sequence[list[Member]]) -> Iterator[Candidate]:
    by_fact: dict[str, list[list[Member]]] = {}
    for group in groups:
        by_fact.setdefault(group[0].entry.key, []).append(group)
    repeated = [twins for twins in by_fact.values() if len(twins) > 1]
    sources = (group[0].source for twins in repeated for group in twins)
    shared = {source.path for source in sources if source.scope in SHARED}
    ignored = git.ignored(project.root, shared) if project.repository else set()
    default_branch = _DefaultBranch(project)

    def stands_for(keeper: Member, copy: Member) -> bool:
        """Tell whether everyone who gets `copy` would still get the fact from `keeper`.

        A teammate has no file of the user's, and another project none of this one's.
        """
        if not (covers(keeper.source, copy.source) and adds_nothing(copy.entry, keeper.entry)):
            return False
        if keeper.entry.stamp.auto and not copy.entry.stamp.auto:  # A review may remove it yet.
            return False
        if keeper.source.scope not in SHARED:
            return copy.source.scope not in SHARED
        if copy.source.scope in SHARED:
            return keeper.source.path not in ignored or copy.source.path in ignored
        # The user's copy serves every branch and worktree, so the team's must have been merged.
        return not project.repository or any(
            adds_nothing(copy.entry, merged)
            for merged in default_branch.copies(keeper.source.path, keeper.entry)
        )

    for twins in repeated:
        for number, group in enumerate(twins):
            keepers = (
                keeper
                for earlier in twins[:number]
                for keeper in earlier
                if all(stands_for(keeper, member) for member in group)
            )
            if keeper := next(keepers, None):
                reason = f"{keeper.memory_list.name} has it too, and applies wherever this does."
                yield Candidate("duplicate", [group[0], keeper], reason)


def _imported_copies(project: Project, members: Sequence[Member]) -> Iterator[Candidate]:
    """Yield the imported copies of rules that are read in place, or that their source has lost."""
    if not members:
        return
    origins = imports.origins(project)
    in_place = copies.sources_by_id(project, other_rules.in_chain(project)[1].read)
    for member in members:
        spelled_out = fact_id(with_labels(member.entry.text, member.entry.under))
        rule = in_place.get(member.entry.id) or in_place.get(spelled_out)
        origin = origins.get(member.entry.id)
        # A project's rule cannot stand for a memory that every project gets.
        if rule and covers(rule, member.source) and not member.entry.stamp.pinned:
            yield Candidate(
                "copied", [member], f"{project.show(rule.path)} has it, and is read in place."
            )
        elif origin and copies.is_outdated(project, origin, member.entry.text):
            reason = f"It came from {project.show(Path(origin.file))}, which no longer says it."
            yield Candidate("stale", [member], reason, missing="source")


def _stale(tree: ProjectTree, members: Sequence[Member]) -> Iterator[Candidate]:
    asked = [
        (
            member.source.folder or member.source.path,
            with_labels(member.entry.text, member.entry.under),
        )
        for member in members
    ]
    for member, things in zip(members, missing_names(tree, asked), strict=True):
        if things:
            nouns = {"target": "make target", "script": "package script"}
            named = ", ".join(f"{nouns.get(kind, kind)} {name}" for kind, name in things)
            yield Candidate(
                "stale", [member], f"The project has no {named}.", missing=things[0].kind
            )


def _similar(project: Project, members: Sequence[Member]) -> Iterator[Candidate]:
    members = sorted(members, key=lambda member: member.date)

    def apply_together(one: int, other: int) -> bool:
        first, second = members[one], members[other]
        headings = {headings_key(first.entry.under), headings_key(second.entry.under)} - {""}
        if len(headings) > 1 or normal_text(first.entry.text) == normal_text(second.entry.text):
            return False
        return covers(first.source, second.source) or covers(second.source, first.source)

    name = git.main_worktree(project.root).name
    texts = [without_name(member.entry.text, name) for member in members]
    pairs = similar_pairs(texts, apply_together)
    # Of several versions of a fact, each is first set beside the last.
    outdated = {one for one, _ in pairs}
    for one, other in sorted(pairs, key=lambda pair: pair[1] in outdated):
        older, newer = members[one], members[other]
        if not lasts_as_long(newer.entry, older.entry):
            continue
        reason = "The newer one may repeat or replace the older."
        if older.source.scope in SHARED and newer.source.scope not in SHARED:
            reason += " The older is the team's, so ask them first."
        yield Candidate("similar", [older, newer], reason)


def _misfiled(tree: ProjectTree, members: Sequence[Member]) -> Iterator[Candidate]:
    parts = project_references(tree, [member.entry.text for member in members])
    for member, part in zip(members, parts, strict=True):
        if part:
            reason = f"It names {part}, of this project, yet every project gets it."
            yield Candidate("misfiled", [member], reason)


class _DefaultBranch:
    """Reads memory files as the repository's default branch has them.

    Git is asked only when needed. What it cannot tell is taken not to be on the branch.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._files: dict[Path, dict[str, list[Entry]]] = {}

    def copies(self, file: Path, entry: Entry) -> list[Entry]:
        """Return the copies of `entry` that `file` has on the branch."""
        if file not in self._files:
            self._files[file] = {}
            with suppress(GemmamemError):
                for merged in self._entries(file):
                    self._files[file].setdefault(merged.key, []).append(merged)
        return self._files[file].get(entry.key, [])

    def _entries(self, file: Path) -> list[Entry]:
        if self._ref is None:
            return []
        file = real(file)
        blob = f"{self._ref}:./{file.name}"
        check_size(int(git.git(file.parent, *git.OFFLINE, "cat-file", "-s", blob)), blob)
        content = git.git(file.parent, *git.OFFLINE, "cat-file", "blob", blob)
        return Document(decode(content, blob), blob).entries

    @cached_property
    def _ref(self) -> str | None:
        asked = ("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        refs = os.fsdecode(git.git(self._project.root, *asked)).splitlines()
        only = refs[0] if len(refs) == 1 else None
        return next((ref for ref in _USUAL_REFS if ref in refs), only)
