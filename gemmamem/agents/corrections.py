"""Tells a chat which of its memories were removed, replaced or have expired since it got them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.agents import watching
from gemmamem.agents.hosts.description import Host
from gemmamem.disk.paths import real
from gemmamem.errors import FileError, GemmamemError
from gemmamem.history import queries
from gemmamem.markdown.entry import ID_DIGITS, Entry, memory_key
from gemmamem.markdown.escapes import as_code, escape
from gemmamem.markdown.stamps import NO_STAMP
from gemmamem.model.core import SHARED, Memory
from gemmamem.phrases import CORRECTIONS_TITLE, count, with_labels
from gemmamem.project.project import Project
from gemmamem.state.sessions import Given, Watched, Wording, checksum
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, as_memory
from gemmamem.stores.redacting import for_model, placed_text

_MOST_CHARACTERS = 6000


class _Gone(NamedTuple):
    """A memory that the chat has, and that no longer holds in its file."""

    key: str
    wording: Wording
    file: Path
    has_expired: bool


def corrections(
    host: Host, project: Project, given: Given, changed: Sequence[str]
) -> tuple[Given, str]:
    """Compare the `changed` files with the chat's record. Return the new record, and the news."""
    gone: list[_Gone] = []
    back: list[Memory] = []
    watched = dict(given.watched)
    for path in changed:
        with suppress(FileError):  # What cannot be read just now has not been removed.
            watched[path] = _compare(project, Path(path), watched[path], gone, back)
    given = given._replace(watched=watched)

    moved = _still_held(project, gone)
    gone = list({each.key: each for each in gone if each.key not in moved}.values())
    successors = _successors(host, project, [each.key for each in gone])
    arrived = [*back, *successors.values()]
    given = given.only(given.keys - {each.key for each in gone})
    given = given._replace(recalled=[*given.recalled, *map(memory_key, arrived)])
    given = watching.watch(project, given, [*arrived, *moved.values()])

    news = [each for each in gone if not each.key.startswith(tuple(given.own_changes))]
    return given, _text(project, news, successors, back)


def _compare(
    project: Project, path: Path, watched: Watched, gone: list[_Gone], back: list[Memory]
) -> Watched:
    """Note what has left the file and what has returned to it, and return its new record."""
    text = project.files.read_text(real(path)) or ""
    document = project.files.parse(text, project.show(path), watched.scope)
    if document.conflict:
        return watched
    sought = [
        _as_entry(key, watched.wordings.get(key, ()))
        for key in (*watched.wordings, *watched.retracted)
    ]
    items = document.duplicates_of(sought)
    present = {item.entry.key for item in items}
    holding = {i.entry.key: i for i in items if not i.entry.stamp.has_expired(project.today)}
    left = [key for key in watched.wordings if key not in holding]
    gone += [_Gone(key, watched.wordings[key], path, key in present) for key in left]
    for entry, lines in (holding[key] for key in watched.retracted if key in holding):
        back.append(as_memory(entry, watched.scope, False, path, lines.start + 1))
    wordings = {key: wording for key, wording in watched.wordings.items() if key in holding}
    return Watched(watched.scope, checksum(project, path), wordings, [*watched.retracted, *left])


def _as_entry(key: str, wording: Wording) -> Entry:
    """Return what a list can be searched by. Without a text, the search takes longer."""
    return Entry(key, "".join(wording[:1]), "", NO_STAMP, "")


def _still_held(project: Project, gone: Sequence[_Gone]) -> dict[str, Memory]:
    """Return, by key, those that were only moved or archived, or have a copy in another file."""
    sought = {each.key: _as_entry(each.key, each.wording) for each in gone}
    found = {}
    for memory_list in _lists(project) if sought else ():
        for entry, memory in memory_list.find(sought.values()):
            if not entry.stamp.has_expired(project.today):
                found[entry.key] = memory
                sought.pop(entry.key, None)
        if not sought:
            break
    return found


def _lists(project: Project) -> Iterator[MemoryList]:
    """Yield the chain's lists, and then those of the tree, which are slower to find."""
    for whole_tree in (False, True):
        stores = access.visible(project, all=whole_tree)
        yield from (each for _, each in access.readable_with_archives(project, stores))


def _successors(host: Host, project: Project, keys: Sequence[str]) -> dict[str, Memory]:
    """Return, by key, the memory that has taken the place of each, where history knows of one."""
    ids: Mapping[str, str] = {}
    with suppress(GemmamemError, OSError):
        ids = queries.latest_wordings(project, {key[:ID_DIGITS] for key in keys})
    trusted = host.trusts(project)
    found: dict[str, Memory] = {}
    for memory_list in _lists(project) if ids else ():
        if trusted or memory_list.scope not in SHARED:
            entries = [e for e in memory_list.entries() if e.id in ids.values()]
            for entry, memory in memory_list.find(entries):
                if not entry.stamp.has_expired(project.today):
                    found.setdefault(entry.id, memory)
        if found.keys() >= set(ids.values()):
            break
    return {key: found[new] for key in keys if (new := ids.get(key[:ID_DIGITS], "")) in found}


def _text(
    project: Project,
    gone: Sequence[_Gone],
    successors: Mapping[str, Memory],
    back: Sequence[Memory],
) -> str:
    def shown(memory: Memory) -> str:
        return placed_text(project, for_model(project, memory))

    lines = [f"- Holds again: {escape(shown(memory))}" for memory in back]
    unnamed: Counter[Path] = Counter()
    room = _MOST_CHARACTERS - sum(map(len, lines))
    for key, wording, file, has_expired in gone:
        cause = "Replaced" if key in successors else "Expired" if has_expired else "Removed"
        old = with_labels(wording[0], wording[1:]) if wording else ""
        new = (
            [f"- Holds in its place: {escape(shown(successors[key]))}"] if key in successors else []
        )
        own = [f"- {cause}: {escape(old)}", *new]
        if old and (size := sum(map(len, own))) <= room:
            lines += own
            room -= size
        else:
            unnamed[file] += 1
    for file, number in list(unnamed.items())[:20]:
        lines.append(
            f"- Taken out of {as_code(project.show(file))}, and not repeated here: "
            f"{count(number, 'memory')}. Check with list_memories which of its memories still hold."
        )
    return "\n".join([CORRECTIONS_TITLE, *lines]) if lines else ""
