"""The hook that agents call. It never blocks or fails a prompt.

It runs before every prompt, so it imports the code for an event only when that event comes.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from gemmamem.agents import background
from gemmamem.agents.hosts import HOSTS
from gemmamem.agents.hosts.description import END, GEMINI_PROMPT, PROMPT, START, SUBAGENT
from gemmamem.agents.project_variables import drop_project_variables
from gemmamem.agents.session import Chat, Session
from gemmamem.errors import GemmamemError
from gemmamem.project import repair
from gemmamem.project.project import Project, Warn

#: The event's key for a dry run. Not an environment variable, since a project can set those.
DRY_RUN = "gemmamem_dry_run"
GAVE_UP = "gemmamem: the hook gave up"


def main(host: str, *, extract: bool = True) -> None:
    """Read an event from stdin and print the reply, both as JSON."""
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


def respond(host: str, event: dict[str, Any], tell: Warn = lambda _: None) -> str:
    """Return the context to add for an event, if any. `tell` takes what the person must know."""
    if "cursor_version" in event:  # Cursor runs Claude Code's hooks, but reads other files.
        host = "cursor"
    event = HOSTS[host].translate(event)
    folder, name = Path(event.get("cwd") or os.getcwd()), event["hook_event_name"]
    drop_project_variables(folder)
    warnings: list[str] = []
    project = Project(folder, warnings.append, f"agent:{host}", dry_run=event.get(DRY_RUN) is True)
    if name not in (START, SUBAGENT, PROMPT, GEMINI_PROMPT):
        if name == END and not project.dry_run:
            _end_chat(project, event.get("transcript_path") or "")
        return ""
    chat = Chat(HOSTS[host], project, event)
    with repair.around(project, tell):
        if name == START:
            text = _start_chat(chat, event.get("source"), tell)
        elif name == SUBAGENT:
            text = _start_subagent(chat)
        else:
            text = _before_prompt(chat, event["prompt"])
    if warnings:  # Subagents use the main chat's session here, so each warning is shown once.
        session = Session(project.home, host, event.get("session_id"), dry_run=project.dry_run)
        session.tell_once(warnings, tell)
    return text


def _start_chat(chat: Chat, reason: object, tell: Warn) -> str:
    from gemmamem.agents import start

    project = chat.project
    if project.dry_run:
        return start.start_chat(chat, reason)
    start.tell_news(project, tell)
    try:
        if sources := start.files_with_expired(project):
            from gemmamem.memories.removing import remove_expired

            remove_expired(project, sources)
    except (GemmamemError, OSError) as error:
        project.warn(f"Expired memories were not taken out: {error}")
    chat.session.delete_old_sessions()
    text = start.start_chat(chat, reason)
    background.sync(project)
    return text


def _start_subagent(chat: Chat) -> str:
    from gemmamem.agents import start

    return start.start_subagent(chat)


def _before_prompt(chat: Chat, prompt: str) -> str:
    from gemmamem.agents.prompt import before_prompt

    opening = ""
    if chat.was_compressed():
        from gemmamem.agents import start

        opening = start.start_chat(chat, "compact")
    return "\n\n".join(filter(None, [opening, before_prompt(chat, prompt)]))


def _end_chat(project: Project, transcript: str) -> None:
    if os.path.isfile(transcript):
        background.extract(project.folder, os.path.abspath(transcript))
    background.sync(project)


def _reply(host: str, event: dict[str, Any], context: str) -> dict[str, object]:
    if (hooks := HOSTS[host].hooks) and hooks.flat_reply:
        return {"additionalContext": context}
    name = event["hook_event_name"]
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}


def _printable(message: str) -> str:
    return "".join(character if character.isprintable() else " " for character in message)
