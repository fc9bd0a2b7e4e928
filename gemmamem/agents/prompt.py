"""What an agent is told before a prompt: the few memories that bear on it."""

import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gemmamem.agents.hosts.description import Host
from gemmamem.agents.session import Chat
from gemmamem.language.words import estimate_tokens
from gemmamem.markdown.entry import memory_key
from gemmamem.markdown.escapes import escape
from gemmamem.model.core import Memory
from gemmamem.phrases import PROMPT_TITLE, full_text
from gemmamem.project.project import Project
from gemmamem.recall.index import with_index
from gemmamem.recall.relevance import relevant
from gemmamem.stores import access
from gemmamem.stores.redacting import for_model

if TYPE_CHECKING:
    from gemmamem.agents.own_reading import Imported

PROMPT_TOKENS = 400


class Recalled(NamedTuple):
    text: str
    given: list[Memory]
    left_out: list[Memory]
    keys: list[str]  # Of those given, before any redaction.


def before_prompt(chat: Chat, prompt: str) -> str:
    """Return the context for a prompt, and record which memories it gives."""
    host, project, given = chat.host, chat.project, chat.session.read()
    loaded = host.own_files(project) if given.at_start is None else []
    found = recalled(host, project, prompt, given.keys, loaded, subagent=bool(chat.subagent))
    if found.keys:
        chat.session.write(given._replace(recalled=[*(given.recalled or ()), *found.keys]))
    return found.text


def recalled(
    host: Host,
    project: Project,
    prompt: str,
    known: Collection[str],
    loaded: Collection[Path] = (),
    *,
    subagent: bool = False,
) -> Recalled:
    """Pick the memories for a prompt, less the `known` ones and those of the `loaded` files."""
    prompt = re.sub(r"(?s)<hook_context>.*?</hook_context>", "", prompt)
    trusted = host.trusts(project)
    stores = [
        store
        for store in access.visible(project)
        if trusted or store.active.scope in ("global", "private")
    ]

    @cache
    def imported() -> "Imported":
        from gemmamem.agents.own_reading import Imported, reading

        return Imported(host, project, reading(host, project, trusted))

    own_rules = host.needs_rules and host.reads_files(subagent)

    def wanted(memory: Memory) -> bool:
        if memory_key(memory) in known or memory.file in loaded:
            return False
        was_checked_at_start = not memory.archived and not loaded
        if not own_rules or was_checked_at_start:
            return True
        return not imported().has(memory.id, memory.text)

    found = with_index(
        project,
        stores,
        lambda index: relevant(project, index, prompt, wanted),
        cached=not project.dry_run,
    )
    text, given, left_out, keys = PROMPT_TITLE, [], [], []
    for stored in found:
        memory = for_model(project, stored)
        longer = f"{text}\n- {escape(full_text(memory))}"
        if estimate_tokens(_as_received(host, longer)) <= PROMPT_TOKENS:
            text = longer
            given.append(memory)
            keys.append(memory_key(stored))
        else:
            left_out.append(memory)
    return Recalled(text if given else "", given, left_out, keys)


def _as_received(host: Host, text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;") if host.escapes_angles else text
