"""What an agent is told as a chat starts: the rules and memories that it does not load itself."""

import re
from collections.abc import Collection
from typing import NamedTuple

from gemmamem.agents import hosts
from gemmamem.context.budget import fit
from gemmamem.context.parts import LoadedFile, Loader, Part, with_imports
from gemmamem.context.render import render, repeats
from gemmamem.disk.paths import identity, is_inside
from gemmamem.places import discovery
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.text.code_spans import as_code
from gemmamem.text.credentials import BLANK, withheld
from gemmamem.text.escapes import escape
from gemmamem.text.tokens import estimate_tokens
from gemmamem.text.wording import START_TITLE, count

#: Claude Code and Codex put longer context (10,000 characters) in a file and show only its head.
BUDGET = 2000
MOST_LISTED = 25


class Opening(NamedTuple):
    text: str
    ids: set[str]  # Every memory that the chat then has, from us or from the host.


def opening(host: str, project: Project, trusted: bool, known: Collection[str] | None) -> Opening:
    """`known` is what a resumed chat has already, and None for a fresh one."""
    own = _host_reads(host, project, trusted)
    ids = {entry.id for loaded in own for entry in loaded.document.entries} | set(known or ())
    sources = [source for source in discovery.chain(project) if trusted or not source.boundary]
    parts = Loader(project, strict=False).load(sources)
    if host == "gemini" or known is not None:
        entries = {e.id: e for p in parts for e in p.loaded.document.entries if e.id not in ids}
        entries = {id: e for id, e in entries.items() if not e.stamp.has_expired(project.today)}
        texts = (e.text if e.stamp.allowed else withheld(e.text, BLANK) for e in entries.values())
        lines = [f"- {escape(text)}" for text in texts]
        text = "\n".join([START_TITLE, *lines]) if lines else ""
        # Headless, Gemini CLI takes any @word in this text for a file to inline.
        return Opening(re.sub(r"(?<!\\)@", r"\\@", text), ids | set(entries))
    return _with_rules(project, parts, own, ids, trusted)


def _host_reads(host: str, project: Project, trusted: bool) -> list[LoadedFile]:
    sources = []
    for path in hosts.own_files(host, project):
        if is_inside(path, project.home.gemini):
            sources.append(Source(path, "private" if path.name == "MEMORY.md" else "global"))
        elif trusted:
            sources.append(discovery.project_source(project, path))
    parts = Loader(project, strict=False).load(sources)
    if host == "codex":  # Codex does not follow @imports.
        return [part.loaded for part in parts]
    return with_imports(parts)


def _with_rules(
    project: Project, parts: list[Part], own: list[LoadedFile], ids: set[str], trusted: bool
) -> Opening:
    read = ["\n".join(loaded.document.text.splitlines()) + "\n" for loaded in own]
    texts = {loaded.document.text for loaded in own}
    shared = [part for part in parts if part.source.boundary]
    dropped = repeats(shared)

    def is_given(part: Part) -> bool:
        """The host reads this very file, or a snapshot that has it as it is now."""
        if part not in shared:
            return False
        skipped = [(0, position) for n, position in dropped if shared[n] is part]
        text = render([part], project.root, skipped)
        return part.loaded.document.text in texts or any(text in other for other in read)

    wanted = [part for part in parts if not is_given(part)]
    text, left_out = fit(wanted, project.root, BUDGET, project.today)
    missing = {wanted[n].loaded.document.items[position].entry.id for n, position in left_out}
    notes = []
    if estimate_tokens(text) > BUDGET:
        notes.append(
            "These rules are long. If they are cut off, gemmamem's get_context has them all."
        )
    if left_out:
        notes.append(
            f"{count(len(left_out), 'memory')} did not fit here; recall_memories finds them."
        )
    if trusted and (deeper := _deeper_files(project, parts)):
        notes.append(
            "Before you work in one of these folders, call gemmamem's get_context with its path, "
            f"for its own rules: {deeper}."
        )
    everything = {entry.id for part in parts for entry in part.loaded.document.entries}
    return Opening("\n\n".join(filter(None, [*notes, text])), ids | (everything - missing))


def _deeper_files(project: Project, parts: list[Part]) -> str:
    given = {identity(part.source.path) for part in parts}
    tree = (s for s in discovery.tree(project) if s.boundary and identity(s.path) not in given)
    names = [as_code(project.show(source.path)) for source in tree]
    if len(names) > MOST_LISTED:
        names[MOST_LISTED:] = [f"and {len(names) - MOST_LISTED} more"]
    return ", ".join(names)
