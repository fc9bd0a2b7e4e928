"""The hook that agents call. It never blocks or fails a prompt or a tool call.

It runs before every prompt and after every tool call, so it imports the code for an event only when
that event comes.
"""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from gemmamem import limits
from gemmamem.agents import background
from gemmamem.agents.chat import COMPACTING, Chat
from gemmamem.agents.project_variables import drop_project_variables
from gemmamem.errors import GemmamemError
from gemmamem.hosts import HOSTS
from gemmamem.hosts.description import (
    COMPACT,
    END,
    PROMPTS,
    START,
    SUBAGENT,
    TOOL_FAILED,
    TOOLS,
    Host,
)
from gemmamem.project import repair
from gemmamem.project.project import Project, Warn
from gemmamem.state import sessions
from gemmamem.state.sessions import Given

#: The event's key for a dry run. Not an environment variable, since a project can set those.
DRY_RUN = "gemmamem_dry_run"
GAVE_UP = "gemmamem: the hook gave up"
#: Each host puts something else before the name of an MCP tool.
_OWN_TOOL = re.compile(r"(?:gemmamem\w?[-_.:/]+|^MCP:)([a-z]+_(?:memory|memories|context|tidy))$")
_CHANGING_WORDS = {"remove", "delete", "edit", "--replaces"}


def main(name: str, *, extract: bool = True) -> None:
    """Read an event from stdin and print the reply, both as JSON."""
    host = HOSTS[name]
    reply: dict[str, object] = {}
    messages: list[str] = []
    try:
        event = json.loads(data := sys.stdin.buffer.read())
        host = _sender(name, event)
        if not extract:
            event.pop("transcript_path", None)
        is_too_large = len(data) > limits.TOOL_EVENT_BYTES and "tool_input" in event
        if not is_too_large and (context := respond(name, event, messages.append)):
            reply = _reply(host, host.translate(event), context)
    except Exception as error:  # Whatever it is, the user's prompt goes on.
        print(f"{GAVE_UP}: {error!a}", file=sys.stderr)
        if isinstance(error, GemmamemError | OSError):
            messages.append(f"{error} No memory was given to the agent.")
    # The host shows these to the person, and not to the model.
    shown = [f"gemmamem: {_printable(message)}" for message in messages[:10]]
    lines: list[dict[str, object]] = []
    if host.hooks.warns_by_progress:
        lines = [{"type": "progress", "message": message} for message in shown]
    elif shown:
        reply["systemMessage"] = "\n".join(shown)
    with suppress(OSError):
        print("\n".join(map(json.dumps, [*lines, reply])), flush=True)


def respond(host_name: str, event: dict[str, Any], tell: Warn = lambda _: None) -> str:
    """Return the context to add for an event, if any. `tell` takes what the person must know."""
    host = _sender(host_name, event)
    event = host.translate(event)
    folder, name = Path(event.get("cwd") or os.getcwd()), event["hook_event_name"]
    drop_project_variables(folder)
    warnings: list[str] = []
    is_dry = event.get(DRY_RUN) is True
    project = Project(folder, warnings.append, f"agent:{host.name}", dry_run=is_dry)
    if project.is_excluded:
        return ""
    chat, text = Chat(host, project, event), ""
    if name == END and not is_dry:
        _end_chat(project, event.get("transcript_path") or "")
    elif name == COMPACT:
        chat.session.update(lambda given: (Given(warned=given.warned, summary=COMPACTING), None))
    elif name in TOOLS:
        text = _after_tool(chat, event)
    elif name in (START, SUBAGENT, *PROMPTS):
        with repair.around(project, tell):
            if name == START:
                text = _start_chat(chat, event, tell)
            elif name == SUBAGENT:
                text = _start_subagent(chat)
            else:
                text = _before_prompt(chat, event["prompt"])
    if warnings:  # Subagents use the main chat's session here, so each warning is shown once.
        chat.session_with_id(event.get("session_id")).tell_once(warnings, tell)
    return text


def _sender(name: str, event: dict[str, Any]) -> Host:
    """Return the host that has sent the event. Cursor runs Claude Code's hooks as well."""
    return HOSTS["cursor" if "cursor_version" in event else name]


def _start_chat(chat: Chat, event: dict[str, Any], tell: Warn) -> str:
    from gemmamem.agents import start

    project, reason, parent = chat.project, event.get("source"), chat.host.forked_from(event)
    if project.dry_run:
        return start.start_chat(chat, reason, parent)
    start.tell_news(project, tell)
    try:
        if sources := start.files_with_expired(project):
            from gemmamem.memories.removing import remove_expired

            remove_expired(project, sources)
    except (GemmamemError, OSError) as error:
        project.warn(f"Expired memories were not taken out: {error}")
    text = start.start_chat(chat, reason, parent)
    sessions.delete_old(project)
    background.sync(project)
    return text


def _start_subagent(chat: Chat) -> str:
    from gemmamem.agents import start

    return start.start_subagent(chat)


def _before_prompt(chat: Chat, prompt: str) -> str:
    from gemmamem.agents.prompt import before_prompt

    opening, subagent = "", bool(chat.subagent)
    if chat.needs_opening():
        from gemmamem.agents import start

        opening = start.start_chat(chat, None)
    told = chat.session.update(
        lambda given: before_prompt(chat.host, chat.project, prompt, given, subagent=subagent)
    )
    background.rescan(chat.project)
    return "\n\n".join(filter(None, [opening, told.text]))


def _after_tool(chat: Chat, event: dict[str, Any]) -> str:
    from gemmamem.agents import tool_calls
    from gemmamem.agents.after_tool import after_tool

    own = _OWN_TOOL.search(str(event.get("tool_name")))
    call = tool_calls.read(chat.project, None if own else event.get("tool_input"))
    ours = (words for words in call.commands if any(w.endswith("gemmamem") for w in words[:3]))
    is_change = any(map(_CHANGING_WORDS.intersection, ours))

    def tell(given: Given) -> tuple[Given, str]:
        if (own or is_change) and event["hook_event_name"] != TOOL_FAILED:
            from gemmamem.agents.own_tools import note_command, note_tool

            given = (
                note_tool(chat, given, own[1], event) if own else note_command(chat, given, event)
            )
        if not any(call):
            return given, ""
        given, told = after_tool(chat.host, chat.project, call, given, subagent=bool(chat.subagent))
        if outer := chat.project.enclosing:
            given, more = after_tool(chat.host, outer, call, given, subagent=bool(chat.subagent))
            return given, "\n".join(filter(None, [told.text, more.text]))
        return given, told.text

    return chat.session.update(tell)


def _end_chat(project: Project, transcript: str) -> None:
    if os.path.isfile(transcript):
        background.extract(project.folder, os.path.abspath(transcript))
    background.sync(project)


def _reply(host: Host, event: dict[str, Any], context: str) -> dict[str, object]:
    if host.hooks.flat_key:
        return {host.hooks.flat_key: context}
    name = event["hook_event_name"]
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}


def _printable(message: str) -> str:
    return "".join(character if character.isprintable() else " " for character in message)
