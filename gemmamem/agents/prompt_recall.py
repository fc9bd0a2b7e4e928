"""What an agent is told before a prompt: the few memories that bear on it."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from gemmamem.agents.hosts.description import Host
from gemmamem.memory import Memory
from gemmamem.places.project import Project
from gemmamem.recall.relevance import relevant
from gemmamem.recall.search import with_index
from gemmamem.stores import access
from gemmamem.stores.blanking import for_model
from gemmamem.text.escapes import escape
from gemmamem.text.tokens import estimate_tokens
from gemmamem.text.wording import PROMPT_TITLE

PROMPT_TOKENS = 400


class Recalled(NamedTuple):
    text: str
    given: list[Memory]
    left_out: list[Memory]


def recalled(
    host: Host,
    project: Project,
    prompt: str,
    known: Collection[str],
    loaded: Collection[Path] = (),
    *,
    dry_run: bool,
) -> Recalled:
    """The chat has the `known` memories already, and those of the `loaded` files."""
    prompt = re.sub(r"(?s)<hook_context>.*?</hook_context>", "", prompt)
    trusted = host.trusts(project)
    stores = [
        s for s in access.visible(project) if trusted or s.active.scope in ("global", "private")
    ]

    def wanted(memory: Memory) -> bool:
        return memory.id not in known and memory.file not in loaded

    found = with_index(
        project, stores, lambda index: relevant(project, index, prompt, wanted), cached=not dry_run
    )
    text, given, left_out = PROMPT_TITLE, [], []
    for memory in (for_model(project, memory) for memory in found):
        longer = f"{text}\n- {escape(memory.text)}"
        if estimate_tokens(_as_received(host, longer)) <= PROMPT_TOKENS:
            text = longer
            given.append(memory)
        else:
            left_out.append(memory)
    return Recalled(text if given else "", given, left_out)


def _as_received(host: Host, text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;") if host.escapes_angles else text
