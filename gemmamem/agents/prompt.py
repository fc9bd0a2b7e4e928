"""What an agent is told before a prompt: corrections, and the few memories that bear on it."""

import re
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gemmamem.agents import tracking
from gemmamem.agents.chat import Told
from gemmamem.disk.paths import is_inside
from gemmamem.hosts.description import Host
from gemmamem.language.words import estimate_tokens
from gemmamem.markdown.entry import memory_key
from gemmamem.model.core import SHARED, Memory
from gemmamem.phrases import PROMPT_TITLE
from gemmamem.project.project import Project
from gemmamem.recall.index import with_index
from gemmamem.recall.relevance import relevant
from gemmamem.state import imports
from gemmamem.state.sessions import Given, changed_files
from gemmamem.stores import access
from gemmamem.stores.redacting import for_model, markdown_for_model

if TYPE_CHECKING:
    from gemmamem.agents.host_reading import ImportedCopies, Reading

PROMPT_TOKENS = 400


def before_prompt(
    host: Host, project: Project, prompt: str, given: Given, *, subagent: bool = False
) -> tuple[Given, Told]:
    """Return the chat's new record, and what to tell it."""
    news = ""
    if changed_files(project, given):
        from gemmamem.agents.corrections import corrections

        given, news = corrections(host, project, given)
    loaded = host.own_files(project) if given.at_start is None else []
    found = _relevant(host, project, prompt, given.keys, loaded, subagent=subagent)
    text, chosen, left_out = PROMPT_TITLE, [], []
    for memory in found:
        longer = f"{text}\n- {markdown_for_model(project, memory)}"
        if estimate_tokens(_as_received(host, longer)) <= PROMPT_TOKENS:
            text = longer
            chosen.append(memory)
        else:
            left_out.append(memory)
    keys = list(map(memory_key, chosen))
    if given.awaits_prompt:  # These are kept or lost with the opening.
        given = given._replace(at_start=[*(given.at_start or ()), *keys], awaits_prompt=False)
    elif keys:
        given = given._replace(recalled=[*given.recalled, *keys])
    given = tracking.track(project, given, chosen)
    shown = ([for_model(project, memory) for memory in group] for group in (chosen, left_out))
    return given, Told("\n\n".join(filter(None, [news, text if chosen else ""])), *shown)


def _relevant(
    host: Host,
    project: Project,
    prompt: str,
    known: Collection[str],
    loaded: Collection[Path],
    *,
    subagent: bool,
) -> list[Memory]:
    """Pick the memories for a prompt, less the `known` ones and those of the `loaded` files."""
    prompt = re.sub(r"(?s)<hook_context>.*?</hook_context>", "", prompt)
    if trusted := host.trusts(project):
        stores = access.searched(project, hurried=True)
    else:
        stores = [store for store in access.visible(project) if store.active.scope not in SHARED]
    if outer := project.enclosing:
        scopes = ("private", *SHARED) if host.trusts(outer) else ("private",)
        stores += [store for store in access.visible(outer) if store.active.scope in scopes]

    @cache
    def own() -> tuple["Reading", "ImportedCopies"]:
        from gemmamem.agents.host_reading import ImportedCopies, reading

        files = reading(host, project, trusted)
        return files, ImportedCopies(host, project, files)

    origins = cache(partial(imports.origins, project))

    def wanted(memory: Memory) -> bool:
        if memory_key(memory) in known or memory.file in loaded:
            return False
        is_below = memory.scope == "directory" and not (
            memory.file and is_inside(project.folder, memory.file.parent)
        )
        was_checked_at_start = not (memory.archived or loaded or is_below)
        reads_rules = host.needs_rules and host.reads_files(subagent)
        if not reads_rules or (was_checked_at_start and memory.id not in origins()):
            return True
        files, imported = own()
        return not (
            imported.must_withhold(memory.id, memory.text) or files.has_in_snapshot(memory.text)
        )

    return with_index(
        project,
        stores,
        lambda index: relevant(project, index, prompt, wanted),
        cached=not project.dry_run,
    )


def _as_received(host: Host, text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;") if host.escapes_angles else text
