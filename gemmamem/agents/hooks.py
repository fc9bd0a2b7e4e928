"""The hook that Gemini CLI, Claude Code and Codex call. It never blocks or fails a prompt."""

import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gemmamem.errors import GemmamemError

if TYPE_CHECKING:
    from gemmamem.memory import Memory
    from gemmamem.places.project import Project

PROMPT_TOKENS = 400


def main(host: str) -> None:
    reply: dict[str, object] = {}
    messages: list[str] = []
    try:
        event = json.loads(sys.stdin.buffer.read())
        if context := respond(host, event, messages.append):
            name = event["hook_event_name"]
            reply = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}
    except Exception as error:  # Whatever it is, the user's prompt goes on.
        print(f"gemmamem: the hook gave up: {error!a}", file=sys.stderr)
        if isinstance(error, GemmamemError | OSError):
            messages.append(f"{error} No memory was given to the agent.")
    if messages:  # Each host shows this to the person, and not to the model.
        reply["systemMessage"] = "\n".join(f"gemmamem: {_printable(m)}" for m in messages[:10])
    with suppress(OSError):
        print(json.dumps(reply), flush=True)


def _printable(message: str) -> str:
    return "".join(character if character.isprintable() else " " for character in message)


def respond(host: str, event: dict[str, Any], tell: Callable[[str], None] = lambda _: None) -> str:
    """Return the context to add for an event, if any. `tell` takes what the person must know."""
    from gemmamem.agents.project_variables import drop_project_variables
    from gemmamem.agents.sessions import Session
    from gemmamem.places.project import Project

    folder, name = Path(event.get("cwd") or os.getcwd()), event["hook_event_name"]
    drop_project_variables(folder)
    warnings: list[str] = []
    project = Project(folder, warnings.append, f"agent:{host}")
    if name in ("SessionStart", "BeforeAgent", "UserPromptSubmit"):
        project.tell = tell
        if name == "SessionStart":
            _tell_of_losses(project, tell)
            _tell_of_doubts(project, tell)
            _expire(project)
        text = (_start if name == "SessionStart" else _before_prompt)(host, project, event)
        if warnings:
            Session(project.home, host, event.get("session_id")).tell_once(warnings, tell)
        return text
    if name == "SessionEnd" and os.path.isfile(transcript := event.get("transcript_path") or ""):
        _extract_in_background(project.folder, os.path.abspath(transcript))
    return ""


def _extract_in_background(folder: Path, transcript: str) -> None:
    """A child that shared the host's pipes or session would delay its exit, or die with it."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", "gemmamem", "-C", str(folder), "extract", transcript],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )


def _tell_of_losses(project: "Project", tell: Callable[[str], None]) -> None:
    from gemmamem.history.losses import untold
    from gemmamem.text.wording import count

    with suppress(GemmamemError, OSError):  # The chat needs its memories, whatever history does.
        for change, memories in untold(project):
            pinned = sum(memory.pinned for memory in memories)
            what = count(len(memories), "memory") + (f" ({pinned} pinned)" if pinned else "")
            tell(
                f"Another program took {what} out of {project.show(memories[0].file or Path())}. "
                f"To bring them back, run `gemmamem undo {change}`."
            )


def _tell_of_doubts(project: "Project", tell: Callable[[str], None]) -> None:
    from gemmamem.memories.doubts import untold
    from gemmamem.text.wording import count

    with suppress(GemmamemError, OSError):
        if memories := untold(project):
            what = count(len(memories), "memory")
            tell(f"An earlier chat may have outdated {what}. To decide, run `gemmamem review`.")


def _expire(project: "Project") -> None:
    from gemmamem.memories.expiring import expire

    try:
        expire(project)
    except (GemmamemError, OSError) as error:
        project.warn(f"Expired memories were not taken out: {error}")


def _start(host: str, project: "Project", event: dict[str, Any]) -> str:
    from gemmamem.agents import chat_start, hosts
    from gemmamem.agents.sessions import Given, Session

    session = Session(project.home, host, event.get("session_id"))
    session.forget_old_ones()
    source = event.get("source")
    given = Given() if source in ("clear", "compact") else session.read()
    # When Gemini CLI resumes a chat, it drops the turn that held our opening.
    known = None if host == "gemini" and source == "resume" else given.at_start
    text, ids = chat_start.opening(host, project, hosts.trusts(host, project), known)
    recalled = None if text and known is None else given.recalled  # They may have gone with it.
    session.write(Given(sorted(ids), recalled, given.warned))
    return text


def _before_prompt(host: str, project: "Project", event: dict[str, Any]) -> str:
    from gemmamem.agents import hosts
    from gemmamem.agents.sessions import Session
    from gemmamem.recall.relevance import relevant
    from gemmamem.recall.search import with_index
    from gemmamem.stores import access
    from gemmamem.stores.blanking import for_model

    prompt = re.sub(r"(?s)<hook_context>.*?</hook_context>", "", event["prompt"])
    trusted = hosts.trusts(host, project)
    stores = [
        s for s in access.visible(project) if trusted or s.active.scope in ("global", "private")
    ]
    session = Session(project.home, host, event.get("session_id"))
    given = session.read()
    known = {*(given.at_start or ()), *(given.recalled or ())}
    loaded = hosts.own_files(host, project) if given.at_start is None else []

    def wanted(memory: "Memory") -> bool:
        return memory.id not in known and memory.file not in loaded

    found = with_index(project, stores, lambda index: relevant(project, index, prompt, wanted))
    text, ids = _within_budget([for_model(project, m) for m in found], _as_received(host))
    if ids:
        session.write(given._replace(recalled=[*(given.recalled or ()), *ids]))
    return text


def _as_received(host: str) -> Callable[[str], str]:
    if host == "gemini":
        return lambda text: text.replace("<", "&lt;").replace(">", "&gt;")
    return str


def _within_budget(
    memories: "list[Memory]", received: Callable[[str], str]
) -> tuple[str, list[str]]:
    from gemmamem.text.escapes import escape
    from gemmamem.text.tokens import estimate_tokens
    from gemmamem.text.wording import PROMPT_TITLE

    text, ids = PROMPT_TITLE, []
    for memory in memories:
        longer = f"{text}\n- {escape(memory.text)}"
        if estimate_tokens(received(longer)) <= PROMPT_TOKENS:
            text = longer
            ids.append(memory.id)
    return text if ids else "", ids
