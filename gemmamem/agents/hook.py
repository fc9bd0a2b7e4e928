"""The hook that agents call. It never blocks or fails a prompt."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gemmamem.errors import GemmamemError

if TYPE_CHECKING:
    from gemmamem.project.project import Project

#: A key of the event. A variable would not do, since a project can set those for its hooks.
DRY_RUN = "gemmamem_dry_run"
GAVE_UP = "gemmamem: the hook gave up"


def main(host: str, *, extract: bool = True) -> None:
    reply: dict[str, object] = {}
    messages: list[str] = []
    try:
        event = json.loads(sys.stdin.buffer.read())
        if not extract:
            event.pop("transcript_path", None)
        if context := respond(host, event, messages.append):
            reply = _reply(host, event, context)
    except Exception as error:  # Whatever it is, the user's prompt goes on.
        print(f"{GAVE_UP}: {error!a}", file=sys.stderr)
        if isinstance(error, GemmamemError | OSError):
            messages.append(f"{error} No memory was given to the agent.")
    if messages:  # Each host shows this to the person, and not to the model.
        reply["systemMessage"] = "\n".join(f"gemmamem: {_printable(m)}" for m in messages[:10])
    with suppress(OSError):
        print(json.dumps(reply), flush=True)


def _reply(host: str, event: dict[str, Any], context: str) -> dict[str, object]:
    from gemmamem.agents.hosts import HOSTS

    if (hooks := HOSTS[host].hooks) and hooks.flat_reply:
        return {"additionalContext": context}
    name = event["hook_event_name"]
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}


def _printable(message: str) -> str:
    return "".join(character if character.isprintable() else " " for character in message)


def respond(host: str, event: dict[str, Any], tell: Callable[[str], None] = lambda _: None) -> str:
    """Return the context to add for an event, if any. `tell` takes what the person must know."""
    from gemmamem.agents import background
    from gemmamem.agents.chats import HostChat
    from gemmamem.agents.hosts import HOSTS
    from gemmamem.agents.hosts.description import END, GEMINI_PROMPT, PROMPT, START, SUBAGENT
    from gemmamem.agents.project_variables import drop_project_variables
    from gemmamem.agents.session import ChatRecord
    from gemmamem.project.project import Project

    if "cursor_version" in event:  # Cursor runs Claude Code's hooks, but reads other files.
        host = "cursor"
    event = HOSTS[host].translate(event)
    folder, name = Path(event.get("cwd") or os.getcwd()), event["hook_event_name"]
    dry_run = event.get(DRY_RUN) is True
    drop_project_variables(folder)
    warnings: list[str] = []
    project = Project(folder, warnings.append, f"agent:{host}")
    project.tell = None if dry_run else tell
    chat = HostChat(HOSTS[host], project, event, dry_run=dry_run)
    session = ChatRecord(project.home, host, event.get("session_id"), dry_run=dry_run)
    if name == START:
        if not dry_run:
            _tell_of_losses(project, tell)
            _tell_of_doubts(project, tell)
            _expire(project)
            session.forget_old_ones()
        text = chat.start(event.get("source"))
        if not dry_run:
            background.sync(project)
    elif name == SUBAGENT:
        text = chat.start_subagent()
    elif name in (PROMPT, GEMINI_PROMPT):
        text = chat.before_prompt(event["prompt"])
    else:
        transcript = event.get("transcript_path") or ""
        if name == END and not dry_run:
            if os.path.isfile(transcript):
                background.extract(project.folder, os.path.abspath(transcript))
            background.sync(project)
        return ""
    if warnings:
        session.tell_once(warnings, tell)
    return text


def _tell_of_losses(project: "Project", tell: Callable[[str], None]) -> None:
    from gemmamem.history.losses import untold
    from gemmamem.phrases import count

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
    from gemmamem.phrases import count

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
