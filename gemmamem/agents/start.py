"""What an agent is told as a chat starts: the rules and memories that it does not load itself."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from gemmamem.agents.hosts.description import Host
from gemmamem.agents.imported import Imported
from gemmamem.agents.own_reading import Reading, reading, unread
from gemmamem.agents.packing import Packed, Packer, listing
from gemmamem.context.load import Files, Loader, Part
from gemmamem.disk.paths import identity
from gemmamem.phrases import count
from gemmamem.project import discovery
from gemmamem.project.project import Project

_SOME_FOLDERS = "Before you work in a subfolder, call gemmamem's get_context with its path.\n\n"


class Opening(NamedTuple):
    text: str
    keys: set[str]  # Every memory that the chat then has, from us or from the host.
    missing: set[str]  # Those that did not fit.
    parts: list[Part]
    packed: Packed
    read_by_host: list[Path]


def opening(
    host: Host,
    project: Project,
    known: Collection[str] = (),
    *,
    resumed: bool = False,
    subagent: bool = False,
) -> Opening:
    """`known` are memories not to give. A resumed chat has the rules already."""
    trusted, files = host.trusts(project), Files()
    reads = host.reads_files(subagent)
    own = reading(host, project, trusted, files) if reads else Reading([], [])
    sources = [source for source in discovery.chain(project) if trusted or not source.boundary]
    chain = Loader(project, files, strict=False).load(sources)
    parts = unread(project.root, chain, own)
    known = {*known, *own.keys}
    if reads and host.needs_rules:
        imported = Imported(host, project, own)
        entries = (entry for part in parts for entry in part.loaded.document.entries)
        known |= {e.key for e in entries if e.key not in known and imported.has(e.id, e.text)}
    packer = Packer(project, parts, known, host.length)
    note = ""
    if host.needs_rules and not resumed:
        note = _deeper_files(project, chain) if trusted else ""
        packed = packer.with_rules(host.cap() - host.length(note))
        if packed.left_out and host.length(note) > host.length(_SOME_FOLDERS):
            note = _SOME_FOLDERS
            packed = packer.with_rules(host.cap() - host.length(note))
    else:
        packed = packer.memories(host.cap())
    missing = {parts[n].loaded.document.items[i].entry.key for n, i in packed.left_out}
    everything = {entry.key for part in chain for entry in part.loaded.document.entries}
    text = host.guard_opening(note + packed.text)
    return Opening(text, own.keys | (everything - missing), missing, parts, packed, own.paths)


def shortfall(host: Host, project: Project, packed: Packed) -> str:
    """Return the line that tells the person what did not fit, if anything."""
    said = []
    if packed.left_out:
        amount = count(len(packed.left_out), "memory")
        said.append(f"{amount}, which a related prompt can still bring in")
    if packed.named:
        names = listing([project.show(path) for path in packed.named])
        said.append(f"the rules in {names}, which it is told to read")
    return f"{host.title} had no room at the start for {', or for '.join(said)}." if said else ""


def _deeper_files(project: Project, parts: list[Part]) -> str:
    given = {identity(part.source.path) for part in parts}
    tree = (s for s in discovery.tree(project) if s.boundary and identity(s.path) not in given)
    if names := [project.show(source.path) for source in tree]:
        return (
            "Before you work in one of these folders, call gemmamem's get_context with its path, "
            f"for its own rules: {listing(names)}.\n\n"
        )
    return ""
