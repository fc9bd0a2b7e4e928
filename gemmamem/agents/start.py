"""Builds the opening of a chat: the rules and memories that the host does not load itself.

It also finds the news to tell the person, and the files to clear of expired memories first.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.agents import tracking
from gemmamem.agents.chat import Chat
from gemmamem.agents.host_reading import left_to_give, reading
from gemmamem.agents.packing import Packed, Packer, listing
from gemmamem.context import other_rules
from gemmamem.context.load import Loader, Part
from gemmamem.disk.paths import real
from gemmamem.errors import FileError, GemmamemError
from gemmamem.history import losses
from gemmamem.hosts import rule_files
from gemmamem.hosts.description import Host
from gemmamem.markdown.escapes import as_code
from gemmamem.memories import doubts
from gemmamem.phrases import count
from gemmamem.project import commit_guard, discovery
from gemmamem.project.files import Source
from gemmamem.project.project import Project, Warn
from gemmamem.state.sessions import Given


class Opening(NamedTuple):
    """The text that a chat gets as it starts, and what went into it."""

    text: str
    keys: set[str]  # Every memory that the chat then has, from us or from the host.
    missing: set[str]  # Those that did not fit.
    chain: list[Part]
    parts: list[Part]  # Those that the host does not read itself.
    packed: Packed
    read_by_host: list[Path]


def start_chat(chat: Chat, reason: object, parent: object = None) -> str:
    """Return the context for a chat that starts, and record it.

    `reason` is such as `resume`, or None if a prompt has found the chat compacted. `parent` is the
    id of the chat that this is a fork of.
    """

    def start(given: Given) -> tuple[Given, Opening]:
        if parent and given.at_start is None:
            given = chat.session_with_id(parent).read()
        given = _what_stays(chat, given, reason)
        # Some hosts run the first prompt's hook before this one.
        known = {*given.keys, *given.left_out}
        new = opening(chat.host, chat.project, known, resumed=given.at_start is not None)
        given = given._replace(
            summary=chat.summary,
            opened_at=max(chat.time, given.opened_at),
            awaits_prompt=chat.host.joins_opening_to_prompt and bool(new.text and reason),
        )
        return recorded(chat.project, given, new), new

    new = chat.session.update(start)
    if reason == "fork" and chat.host.resume_keeps_opening:  # It was copied with the turns.
        return ""
    if line := no_room_warning(chat.host, chat.project, new.packed):
        chat.project.warn(line)
    return new.text


def start_subagent(chat: Chat) -> str:
    new = opening(chat.host, chat.project, subagent=True)
    if chat.subagent:  # Without an id of its own, the record would be its parent's.
        chat.session.update(lambda _: (recorded(chat.project, Given(), new), None))
    return new.text


def recorded(project: Project, given: Given, new: Opening) -> Given:
    """Return the record of a chat that has been given this opening."""
    missing = {*given.left_out, *new.missing}
    keys = {*(given.at_start or ()), *new.keys} - missing
    files = {project.show(part.source.path) for part in new.chain}
    for folder in project.folders_from_root()[1:]:
        others = rule_files.in_folder(project, folder)
        files |= {project.show(s.path) for s in others if not rule_files.fields_of(project, s).when}
    given = given._replace(
        at_start=sorted(keys),
        left_out=sorted(missing),
        folder_files=sorted({*given.folder_files, *files}),
    )
    return tracking.track_parts(project, given, new.chain, keys)


def _what_stays(chat: Chat, given: Given, reason: object) -> Given:
    """Return the record without what the chat has lost by starting again."""
    if reason in ("clear", "compact") or (
        reason is None and chat.summary not in (0, given.summary)
    ):
        return Given()
    # The hook of the first prompt runs beside this one, and may have given the opening already.
    is_overtaken = "" < chat.time < given.opened_at
    if reason not in ("resume", "fork") or chat.host.resume_keeps_opening or is_overtaken:
        return given
    given = given._replace(at_start=None, left_out=())
    return given.only(given.keys)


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
        if commit_guard.is_off(project):
            tell(
                "Another tool has replaced our git hooks, so no credential is stopped at a commit. "
                "Run `gemmamem init --team` to keep them for good, or `gemmamem install git`."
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
    own = reading(host, project, trusted, subagent=subagent)
    ours, choice = other_rules.in_chain(project if trusted else project.silent())
    always = [source for source in choice.read if not source.when]
    sources = other_rules.in_merge_order(ours, always)
    chain = Loader(project, strict=False).load(
        [s for s in sources if trusted or not s.is_in_project]
    )
    parts, known = left_to_give(host, project, chain, own, known)
    everything = {key for part in chain for key in part.loaded.summary.keys}
    outer = _of_enclosing_project(host, project, known | everything)
    packer = Packer(project, parts, known, host.length)
    needs_rules = host.needs_rules or any(part.source.owner for part in parts)
    pack = packer.with_rules if needs_rules and not resumed else packer.memories
    packed = pack(host.cap() - host.length(outer.text))
    missing = packed.keys_left_out(parts)
    text = host.guard_opening(packed.text + outer.text)
    keys = (own.keys | everything | outer.keys) - missing
    return Opening(text, keys, missing, [*chain, *outer.chain], parts, packed, own.paths)


class _Enclosing(NamedTuple):
    text: str
    keys: set[str]
    chain: list[Part]


def _of_enclosing_project(host: Host, project: Project, known: set[str]) -> _Enclosing:
    """In a submodule, pack the memories of the project around it, into a third of the room."""
    outer = project.enclosing
    if outer is None:
        return _Enclosing("", set(), [])
    trusted = host.trusts(outer)
    sources = [s for s in discovery.chain(outer) if s.folder and (trusted or not s.is_in_project)]
    chain = Loader(outer, strict=False).load(sources)
    packed = Packer(outer, chain, known, host.length).memories(host.cap() // 3)
    keys = {key for part in chain for key in part.loaded.summary.keys} - packed.keys_left_out(chain)
    title = f"\n\nThis is a submodule of the project at {as_code(str(outer.root))}.\n"
    return _Enclosing(packed.text and title + packed.text, keys, chain)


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
