"""Gives a chat the rules and memories of the subfolders that its work has reached."""

from collections.abc import Sequence

from gemmamem.agents import tracking
from gemmamem.agents.chat import Told
from gemmamem.agents.host_reading import left_to_give, reading
from gemmamem.agents.packing import Packer, listing
from gemmamem.context import other_rules
from gemmamem.context.load import Loader, memories_at
from gemmamem.hosts.description import Host
from gemmamem.project import discovery
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state.sessions import Given

_ROOM_FOR_NAMES = 1000


def enter(
    host: Host, project: Project, new: Sequence[Source], given: Given, room: int, *, subagent: bool
) -> tuple[Given, Told]:
    """Pack the `new` files into `room`, less what the host loads itself and the chat has."""
    entered = {source.folder for source in new if source.folder}
    folders = sorted({above for folder in entered for above in project.folders_from_root(folder)})
    trusted = host.trusts(project)
    own = reading(host, project, trusted, subagent=subagent, folders=folders[1:])
    # A snapshot leaves out what the files above repeat, so those are needed to recognise it.
    above = [s for s in discovery.applying_in(project, entered) if trusted and s.is_in_project]
    files = {*given.folder_files, *(project.show(source.path) for source in new)}
    places = dict.fromkeys(source.folder for source in new if source.owner)
    chosen = other_rules.choose(project, above, places).read
    ours = [source for source in new if not source.owner]
    others = [source for source in chosen if source in new]
    sources = other_rules.in_merge_order(list(dict.fromkeys([*above, *ours])), others)
    chain = Loader(project, strict=False).load(sources)
    parts, known = left_to_give(host, project, chain, own, given.keys)
    parts = [part for part in parts if part.source in new]
    packer = Packer(project, parts, known, host.tool_room()[1])
    packed = packer.with_rules(room - _ROOM_FOR_NAMES)
    text = packed.text
    crowded = dict.fromkeys(parts[number].source.path for number, _ in packed.left_out)
    if unnamed := [str(path) for path in crowded if path not in packed.named]:
        text += f"\nThe memories that did not fit are in {listing(unnamed[:5])}.\n"

    entries = (e for part in chain if part.source in new for e in part.loaded.document.entries)
    keys = {entry.key for entry in entries} - packed.keys_left_out(parts)
    given = given._replace(by_tools=sorted({*given.by_tools, *keys}), folder_files=sorted(files))
    given = tracking.track_parts(project, given, [p for p in chain if p.source in new], keys)
    shown = (memories_at(project, parts, places) for places in (packed.given, packed.left_out))
    return given, Told(text, *shown)
