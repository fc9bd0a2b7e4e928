"""Tells a chat which of its memories were removed, replaced or have expired since it got them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.agents import tracking
from gemmamem.disk.paths import real
from gemmamem.errors import FileError, GemmamemError
from gemmamem.history import queries
from gemmamem.hosts.description import Host
from gemmamem.markdown.document import Item
from gemmamem.markdown.entry import ID_DIGITS, Entry, memory_key
from gemmamem.markdown.escapes import as_code, escape
from gemmamem.markdown.stamps import NO_STAMP
from gemmamem.model.core import SHARED, Memory
from gemmamem.phrases import CORRECTIONS_TITLE, count, with_labels
from gemmamem.project.project import Project
from gemmamem.state.sessions import Given, Watched, Wording, changed_files, daily_checksum
from gemmamem.stores import access
from gemmamem.stores.interface import MemoryList, as_memory
from gemmamem.stores.redacting import markdown_for_model

_MOST_CHARACTERS = 6000
_ALL = ("",)  # Every key starts with this.


class _Gone(NamedTuple):
    """A memory that the chat has, and that no longer holds in its file."""

    key: str
    wording: Wording
    file: Path
    has_expired: bool
    regrouped: Memory | None  # The same words, now under other headings.


def corrections(
    host: Host, project: Project, given: Given, ids: tuple[str, ...] = _ALL
) -> tuple[Given, str]:
    """Compare the files with the chat's record. Return the new record, and the news.

    With `ids`, only those memories are looked at.
    """
    gone: list[_Gone] = []
    back: list[Memory] = []
    watched = dict(given.watched)
    for path in changed_files(project, given):
        with suppress(FileError):  # What cannot be read just now has not been removed.
            watched[path] = _compare(project, Path(path), watched[path], ids, gone, back)

    moved = _still_held(project, gone)
    gone = list({each.key: each for each in gone if each.key not in moved}.values())
    for each in gone:
        file = watched[str(each.file)]
        watched[str(each.file)] = file._replace(retracted=[*file.retracted, each.key])
    successors = _successors(host, project, [each.key for each in gone if not each.regrouped])
    successors |= {each.key: each.regrouped for each in gone if each.regrouped}
    text = _corrections_text(project, gone, successors, back, given.keys)

    arrived = [*back, *successors.values()]
    given = given._replace(watched=watched).only(given.keys - {each.key for each in gone})
    given = given._replace(by_tools=sorted({*given.by_tools, *map(memory_key, arrived)}))
    return tracking.track(project, given, [*arrived, *moved.values()]), text


def _compare(
    project: Project,
    path: Path,
    watched: Watched,
    ids: tuple[str, ...],
    gone: list[_Gone],
    back: list[Memory],
) -> Watched:
    """Note what has left the file and what has returned to it, and return its new record."""
    text = project.files.read_text(real(path)) or ""
    document = project.files.parse(text, project.show(path), watched.scope)
    if document.conflict:
        return watched

    def memory(item: Item) -> Memory:
        return as_memory(item.entry, watched.scope, False, path, item.lines.start + 1)

    def unexpired(items: Iterable[Item]) -> Iterator[Item]:
        return (item for item in items if not item.entry.stamp.has_expired(project.today))

    keys = [key for key in (*watched.wordings, *watched.retracted) if key.startswith(ids)]
    items = document.duplicates_of([_as_entry(key, watched.wordings.get(key, ())) for key in keys])
    present, holding = {i.entry.key for i in items}, {i.entry.key: i for i in unexpired(items)}
    back += [memory(holding[key]) for key in watched.retracted if key in holding]
    left = [key for key in keys if key in watched.wordings and key not in holding]
    others = unexpired(document.items if set(left) - present else ())
    unwatched = {i.entry.id: i for i in others if i.entry.key not in watched.wordings}
    for key in left:
        twin = unwatched.get(key[:ID_DIGITS])
        gone.append(_Gone(key, watched.wordings[key], path, key in present, twin and memory(twin)))
    return watched._replace(
        checksum=daily_checksum(project, path) if ids == _ALL else 0,
        wordings={key: wording for key, wording in watched.wordings.items() if key not in left},
    )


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


def _corrections_text(
    project: Project,
    gone: Sequence[_Gone],
    successors: Mapping[str, Memory],
    back: Sequence[Memory],
    had: Collection[str],
) -> str:
    told = set(had)

    def line(label: str, memory: Memory | None) -> list[str]:
        if memory is None or memory_key(memory) in told:
            return []
        told.add(memory_key(memory))
        return [f"- {label}: {markdown_for_model(project, memory)}"]

    lines: list[str] = []
    unnamed: Counter[Path] = Counter()
    room = _MOST_CHARACTERS
    for key, wording, file, has_expired, _ in gone:
        cause = "Replaced" if key in successors else "Expired" if has_expired else "Removed"
        own = [f"- {cause}: {escape(with_labels(wording[0], wording[1:]))}"] if wording else []
        own += line("Holds in its place", successors.get(key)) if own else []
        if own and (size := sum(map(len, own))) <= room:
            lines += own
            room -= size
        else:
            unnamed[file] += 1
    for again in (text for memory in back for text in line("Holds again", memory)):
        if len(again) <= room:
            lines.append(again)
            room -= len(again)
    for file, number in list(unnamed.items())[:20]:
        lines.append(
            f"- Taken out of {as_code(project.show(file))}, and not repeated here: "
            f"{count(number, 'memory')}. Check with list_memories which of its memories still hold."
        )
    return "\n".join([CORRECTIONS_TITLE, *lines]) if lines else ""
