"""Builds the opening of a chat: the rules and memories that the host does not load itself.

It also finds the news to tell the person, and the files to clear of expired memories first.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.agents.hosts.description import Host
from gemmamem.agents.own_reading import Imported, Reading, not_read_by_host, reading
from gemmamem.agents.packing import Packed, Packer, listing
from gemmamem.agents.session import Chat, Given
from gemmamem.context.load import Loader, Part
from gemmamem.disk.paths import identity, real
from gemmamem.errors import FileError, GemmamemError
from gemmamem.history import losses
from gemmamem.memories import doubts
from gemmamem.phrases import count
from gemmamem.project import discovery
from gemmamem.project.files import Source
from gemmamem.project.project import Project, Warn

_SHORT_FOLDER_NOTE = (
    "Before you work in a subfolder, call gemmamem's get_context with its path.\n\n"
)


class Opening(NamedTuple):
    """The text that a chat gets as it starts, and what went into it."""

    text: str
    keys: set[str]  # Every memory that the chat then has, from us or from the host.
    missing: set[str]  # Those that did not fit.
    parts: list[Part]
    packed: Packed
    read_by_host: list[Path]


def start_chat(chat: Chat, reason: object) -> str:
    """Return the context for a chat that starts, and record it. `reason` is such as `resume`."""
    given = Given() if reason in ("clear", "compact") else chat.session.read()
    if reason == "resume" and not chat.host.resume_keeps_opening:
        given = Given(warned=given.warned)  # The recalled memories may be lost too.
    # Some hosts run the first prompt's hook before this one.
    known = {*given.keys, *given.left_out}
    new = opening(chat.host, chat.project, known, resumed=given.at_start is not None)
    missing = {*given.left_out, *new.missing}
    at_start = {*(given.at_start or ()), *new.keys} - missing
    chat.session.write(
        Given(sorted(at_start), given.recalled, given.warned, sorted(missing), chat.summary)
    )
    if reason == "fork":  # It has a new id, but the opening was copied with the turns.
        return ""
    if line := no_room_warning(chat.host, chat.project, new.packed):
        chat.project.warn(line)
    return new.text


def start_subagent(chat: Chat) -> str:
    new = opening(chat.host, chat.project, subagent=True)
    if chat.subagent:  # Without an id of its own, the record would be its parent's.
        chat.session.write(Given(sorted(new.keys)))
    return new.text


def tell_news(project: Project, tell: Warn) -> None:
    """Tell the person what happened to their memories since the last chat."""
    with suppress(GemmamemError, OSError):  # The chat needs its memories, whatever history does.
        for change, memories in losses.take_unreported(project):
            pinned = sum(memory.pinned for memory in memories)
            what = count(len(memories), "memory") + (f" ({pinned} pinned)" if pinned else "")
            tell(
                f"Another program took {what} out of {project.show(memories[0].file or Path())}. "
                f"To bring them back, run `gemmamem undo {change}`."
            )
    with suppress(GemmamemError, OSError):
        if doubted := doubts.take_unreported(project):
            what = count(len(doubted), "memory")
            tell(f"An earlier chat may have outdated {what}. To decide, run `gemmamem review`.")


def files_with_expired(project: Project) -> list[Source]:
    """Return the global and private files that have an expired memory.

    Gemini CLI reads these files directly, so such a memory has to be taken out of them.
    """
    found = []
    for source in discovery.chain(project):
        with suppress(FileError):  # Whoever reads the file for the chat reports that.
            if not source.is_in_project and (text := project.files.read_text(real(source.path))):
                entries = project.files.parse(text, project.show(source.path), source.scope).entries
                if any(entry.stamp.has_expired(project.today) for entry in entries):
                    found.append(source)
    return found


def opening(
    host: Host,
    project: Project,
    known: Collection[str] = (),
    *,
    resumed: bool = False,
    subagent: bool = False,
) -> Opening:
    """Pack the rules and memories for a chat, less the `known` memories.

    A `resumed` chat has the rules already, so it gets only memories.
    """
    trusted = host.trusts(project)
    reads = host.reads_files(subagent)
    own = reading(host, project, trusted) if reads else Reading([], [])
    sources = [source for source in discovery.chain(project) if trusted or not source.is_in_project]
    chain = Loader(project, strict=False).load(sources)
    parts = not_read_by_host(project.root, chain, own)
    known = {*known, *own.keys}
    if reads and host.needs_rules:
        imported = Imported(host, project, own)
        entries = (entry for part in parts for entry in part.loaded.document.entries)
        known |= {e.key for e in entries if e.key not in known and imported.has(e.id, e.text)}
    packer = Packer(project, parts, known, host.length)
    note = ""
    if host.needs_rules and not resumed:
        note = _folder_note(project, chain) if trusted else ""
        packed = packer.with_rules(host.cap() - host.length(note))
        if packed.left_out and host.length(note) > host.length(_SHORT_FOLDER_NOTE):
            note = _SHORT_FOLDER_NOTE
            packed = packer.with_rules(host.cap() - host.length(note))
    else:
        packed = packer.memories(host.cap())
    missing = {
        parts[number].loaded.document.items[position].entry.key
        for number, position in packed.left_out
    }
    everything = {entry.key for part in chain for entry in part.loaded.document.entries}
    text = host.guard_opening(note + packed.text)
    return Opening(text, own.keys | (everything - missing), missing, parts, packed, own.paths)


def no_room_warning(host: Host, project: Project, packed: Packed) -> str:
    """Return the line that tells the person what did not fit, if anything."""
    said = []
    if packed.left_out:
        amount = count(len(packed.left_out), "memory")
        said.append(f"{amount}, which a related prompt can still bring in")
    if packed.named:
        names = listing([project.show(path) for path in packed.named])
        said.append(f"the rules in {names}, which it is told to read")
    return f"{host.title} had no room at the start for {', or for '.join(said)}." if said else ""


def _folder_note(project: Project, parts: list[Part]) -> str:
    """Return a note that names the project's memory files that are not among `parts`."""
    given = {identity(part.source.path) for part in parts}
    tree = (s for s in discovery.tree(project) if s.is_in_project and identity(s.path) not in given)
    if names := [project.show(source.path) for source in tree]:
        return (
            "Before you work in one of these folders, call gemmamem's get_context with its path, "
            f"for its own rules: {listing(names)}.\n\n"
        )
    return ""
