"""Imports memories from a file, a folder or a tool: all of them, or none."""

import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gemmamem import limits
from gemmamem.disk.paths import PathLike, is_inside
from gemmamem.disk.reading import file_size, read_bytes
from gemmamem.errors import NotFoundError, RefusedError
from gemmamem.hosts import rule_files
from gemmamem.markdown.entry import (
    Entry,
    adds_nothing,
    fact_key,
    merge_duplicates,
    merged_stamp,
    tokens_of,
)
from gemmamem.markdown.moments import rebased
from gemmamem.memories import after_write, planning
from gemmamem.memories.transaction import Transaction
from gemmamem.model.core import SHARED
from gemmamem.model.reports import ImportResult, LeftOut
from gemmamem.phrases import count, with_labels
from gemmamem.project import discovery, files
from gemmamem.project.project import Project
from gemmamem.project.routing import Route
from gemmamem.state import imports
from gemmamem.state.imports import Origin
from gemmamem.stores import access
from gemmamem.stores.files import FileStore
from gemmamem.stores.interface import Store
from gemmamem.transfer import exporting
from gemmamem.transfer.exporting import git_ignored
from gemmamem.transfer.gathering import Gatherer, belongs_to_project
from gemmamem.transfer.parsing import Incoming, parse

_MOST_PLACES = 20  # That a warning lists for each kind of text that is left out.


class ImportOptions(NamedTuple):
    route: Route
    on_demand: bool
    allow_secret: bool
    prose: bool
    dry_run: bool
    tracked: bool
    again: bool
    rules: bool


def import_(
    project: Project, file: PathLike | None, tool: str | None, options: ImportOptions
) -> ImportResult:
    """Import from either `file`, which may be a folder, or `tool`, and warn of what is left out."""
    options.route.check()
    gatherer = Gatherer(project, options.allow_secret, options.tracked)
    if tool is not None and file is None:
        gatherer.add_tool(name := tool.lower(), rules=options.rules)
        _refuse_global(project, options.route, gatherer.incoming)
    elif file is None or tool is not None:
        raise RefusedError("Name either a path or a tool to import from.")
    elif os.path.isdir(project.folder / file):
        name = os.fspath(file)
        gatherer.add_folder(project.folder / file)
    else:
        return _import_file(project, file, options)
    for problem in gatherer.problems:
        project.warn(f"Left out: {problem}")
    for source, parts in groupby(gatherer.left_out, lambda part: part.file):
        project.warn(_what_is_left_out(source or name, list(parts)))
    if not gatherer.incoming:
        project.warn(
            f"Found no memories in {name}."
            if file
            else f"Found no memories of {name} for this project or user."
        )
    result = _save(project, gatherer.incoming, name, options)
    return replace(result, left_out=gatherer.left_out, problems=gatherer.problems)


def _refuse_global(project: Project, route: Route, incoming: list[Incoming]) -> None:
    """Refuse to put a tool's memories about this project into the global file."""
    if route == Route() or all(member.scope == "global" for member in incoming):
        return
    if access.routed(project, route, dry_run=True).active.scope == "global":
        raise RefusedError(
            "Some of these memories are about this project, so they cannot be global."
        )


def _import_file(project: Project, file: PathLike, options: ImportOptions) -> ImportResult:
    name, path = os.fspath(file), project.folder / file
    data = read_bytes(path, name, limits.IMPORT_BYTES)
    if data is None:
        raise NotFoundError(f"{name} does not exist.")
    parsed = parse(data, name, path, allow_secret=options.allow_secret, prose=options.prose)
    incoming = parsed.incoming
    if parsed.left_out:
        project.warn(_what_is_left_out(name, parsed.left_out))
    if parsed.is_tool_file and not incoming:
        project.warn(f"Found no memories in {name}. If it is an index, import its folder.")
    if parsed.imports:
        project.warn(f"Left out what {name} imports: {', '.join(parsed.imports)}.")
    if any(member.scope in exporting.PROJECT_SCOPES for member in incoming):
        exporting.warn_if_foreign(project, parsed.exported_from, name)
    for problem in parsed.problems:
        project.warn(f"Left out: {problem}")
    if not parsed.is_json and belongs_to_project(project, path):
        incoming = [member._replace(scope="private") for member in incoming]
    if not parsed.is_json:
        path = Path(os.path.abspath(path))
        origin = Origin(str(path), rule_files.owner_of(project, path), zlib.crc32(data))
        incoming = [member._replace(origin=origin) for member in incoming]
    result = _save(project, incoming, name, options)
    return replace(result, left_out=list(parsed.left_out), problems=list(parsed.problems))


def _save(
    project: Project, incoming: list[Incoming], name: str, options: ImportOptions
) -> ImportResult:
    """Write the incoming memories to their stores.

    A dry run meets any refusal before a folder is made or claimed, so none is left behind.
    """
    groups = _group_by_store(project, options.route, incoming, name, dry_run=True)
    if options.dry_run:
        return _write(project, groups, options, dry_run=True)
    if any(map(_needs_folder, groups)):
        _write(project, groups, options, dry_run=True)
    groups = _group_by_store(project, options.route, incoming, name, dry_run=False)
    return _write(project, groups, options, dry_run=False)


def _what_is_left_out(name: str, left_out: Sequence[LeftOut]) -> str:
    places: dict[str, list[str]] = {}
    for part in left_out:
        span = f"{part.line}-{part.last_line}" if part.last_line > part.line else f"{part.line}"
        places.setdefault(part.kind, []).append(span)
    kinds = []
    for kind, spans in places.items():
        more = f" and {len(spans) - _MOST_PLACES:,} more" if len(spans) > _MOST_PLACES else ""
        kinds.append(f"{kind} at line {', '.join(spans[:_MOST_PLACES])}{more}")
    lines = sum(part.last_line - part.line + 1 for part in left_out)
    return f"Left out {count(lines, 'line')} of {name}: {'; '.join(kinds)}."


def _needs_folder(store: Store) -> bool:
    path, scope = store.active.path, store.active.scope
    if scope == "private":
        return not file_size(path)
    return scope == "directory" and path is not None and not path.parent.is_dir()


def _write(
    project: Project, groups: dict[Store, list[Incoming]], options: ImportOptions, dry_run: bool
) -> ImportResult:
    with Transaction(project, "import", list(groups), dry_run=dry_run) as transaction:
        before = _active_tokens(list(groups))
        offered = [member for group in groups.values() for member in group]
        if not options.again:
            groups = {
                store: _not_taken_out(project, store, group) for store, group in groups.items()
            }
        plans = [_plan(project, store, group, options.on_demand) for store, group in groups.items()]
        written = transaction.write([step for plan in plans for step in plan.writes])
        tokens = _active_tokens(list(groups)) - before
    if not dry_run:
        _note_origins(project, groups, plans, transaction.record.number)
    after_write.follow_up(project, written)
    memories = []
    if dry_run:
        for store, plan in zip(groups, plans, strict=True):
            memories += planning.locate(store, plan.new)
    added = sum(len(plan.new) for plan in plans)
    taken = {id(member) for group in groups.values() for member in group}
    skipped = [member for member in offered if id(member) not in taken]
    taken_out = len(skipped) - _in_other_checkouts(project, skipped) if skipped else 0
    return ImportResult(
        added=added,
        duplicates=len(offered) - added - taken_out,
        archived=sum(
            len(splice.append)
            for plan in plans
            for memory_list, splice in plan.writes
            if memory_list.archived
        ),
        tokens=tokens,
        imported_before=taken_out,
        files=[memory_list.path for memory_list in transaction.staged if memory_list.path],
        memories=memories,
    )


def _not_taken_out(project: Project, store: Store, group: list[Incoming]) -> list[Incoming]:
    """Leave out what an earlier import brought, and the store no longer has."""
    source = store.active.source
    gone = imports.brought_to(project, source) if source and source.scope != "user" else set()
    if gone:
        gone -= {entry.id for entry in (*store.active.entries(), *store.archive.entries())}
    return [member for member in group if not (member.origin and member.entry.id in gone)]


def _in_other_checkouts(project: Project, incoming: Iterable[Incoming]) -> int:
    """Count the `incoming` memories that a private file of the project has."""
    lists = access.readable_with_archives(project, access.visible(project, scope="private"))
    ids = {entry.id for _, memory_list in lists for entry in memory_list.entries()}
    return sum(member.entry.id in ids for member in incoming)


def _note_origins(
    project: Project,
    groups: dict[Store, list[Incoming]],
    plans: Sequence[planning.Plan],
    change: int,
) -> None:
    """Record each memory's source. One that was there before stays the user's own."""
    arrivals = {}
    for (store, group), plan in zip(groups.items(), plans, strict=True):
        if (source := store.active.source) and source.scope != "user":
            new, known = {entry.id for entry in plan.new}, imports.brought_to(project, source)
            arrivals[source] = {
                entry.id: origin._replace(
                    change=change if entry.id in new else 0,
                    tool=origin.tool if entry.id in new or entry.id in known else "",
                )
                for entry, origin in ((member.entry, member.origin) for member in group)
                if origin
            }
    imports.note(project, arrivals)


def _plan(project: Project, store: Store, group: list[Incoming], on_demand: bool) -> planning.Plan:
    """Plan the import into one store.

    Copies of one memory become one. A backup's copy adds its labels to one that is stored.
    """
    stored = {entry.key: entry for entry in (*store.archive.entries(), *store.active.entries())}
    spelled_out = set(map(_with_labels_in_text, stored.values()))
    was_active = {entry.key for entry in store.active.entries()}
    loaded = set() if on_demand else {member.entry.key for member in group if not member.archived}
    restored = {member.entry.key for member in group if member.is_backup}
    active: list[Entry] = []
    archived: list[Entry] = []
    for entry in merge_duplicates(member.entry for member in group):
        is_loaded = entry.key in loaded
        if old := stored.get(entry.key):
            if entry.key not in restored or adds_nothing(entry, old):
                continue
            # What the limit has archived stays there, unless the backup has it pinned.
            is_loaded = entry.key in was_active or (is_loaded and entry.stamp.pinned)
            entry = old.restamped(merged_stamp(entry, old))
        elif entry.key not in restored and _with_labels_in_text(entry) in spelled_out:
            continue
        (active if is_loaded else archived).append(entry)
    return planning.plan(project, store, active, archived, restamp=True)


def _with_labels_in_text(entry: Entry) -> str:
    """Return the key of the fact that says the same with no heading above it."""
    return fact_key(with_labels(entry.text, entry.under)) if entry.under else entry.key


def _active_tokens(stores: Sequence[Store]) -> int:
    return tokens_of(entry for store in stores for entry in store.active.entries())


def _group_by_store(
    project: Project, route: Route, incoming: list[Incoming], name: str, dry_run: bool
) -> dict[Store, list[Incoming]]:
    stores: dict[object, Store] = {}
    routed = partial(access.routed, project, dry_run=dry_run)

    @cache
    def store_for(scope: str | None, file: str | None, user: str | None, ignored: bool) -> Store:
        if route != Route() or scope is None:
            store = routed(route)
        elif scope in SHARED and file:
            source = _project_file(project, file)
            store = FileStore(project, source)
            if ignored and not git_ignored(project, {source.path}):
                project.warn(
                    f"Git ignored {file} there, and not here: its memories go to the private file."
                )
                store = routed(Route("private"))
        elif scope == "user" and user is None:
            raise RefusedError("It is a user's memory, and no user is named.", remedy="name-user")
        else:
            store = routed(Route(user=user) if scope == "user" else Route(scope))
        return stores.setdefault(store.key, store)

    groups: dict[Store, list[Incoming]] = {}
    for number, member in enumerate(incoming, 1):
        try:
            store = store_for(member.scope, member.file, member.user, member.ignored)
            entry = rebased(member.entry, _base_of(member), store.active.base)
            groups.setdefault(store, []).append(member._replace(entry=entry))
        except RefusedError as error:
            raise error.framed(f"{name}, entry {number}: ", "\nNothing was imported.") from None
    return groups


def _base_of(member: Incoming) -> tuple[str, ...]:
    """Return the folder that the patterns of an incoming memory start from."""
    if member.entry.stamp.when and member.scope == "directory" and member.file:
        return PurePosixPath(member.file).parent.parts
    return ()


def _project_file(project: Project, file: str) -> files.Source:
    path = Path(os.path.normpath(project.root / file.replace("\0", "?")))
    names = discovery.memory_names(project)
    if path.name not in names or not is_inside(path.parent, project.root):
        raise RefusedError(f"{file!r} is not a memory file inside this project.")
    return discovery.project_source(project, path.with_name(names[path.name]))
