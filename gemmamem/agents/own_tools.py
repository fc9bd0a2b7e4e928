"""Notes in a chat's record what it has learnt or changed through gemmamem's own tools."""

import json
import re
import sys
from collections.abc import Mapping
from typing import Any

from gemmamem.agents import tool_calls, tracking
from gemmamem.agents.chat import Chat
from gemmamem.agents.corrections import corrections
from gemmamem.agents.folders import enter
from gemmamem.hosts import rule_files
from gemmamem.markdown.entry import id_prefixes, memory_key
from gemmamem.project import discovery
from gemmamem.recall.index import with_index
from gemmamem.state.sessions import Given
from gemmamem.stores import access

_CHANGING = ("remove_memory", "update_memory", "delete_memory")
_SHOWING = ("save_memory", "update_memory", "recall_memories")


def note_tool(chat: Chat, given: Given, tool: str, event: Mapping[str, Any]) -> Given:
    """Return the record after a call of the MCP tool `tool`."""
    project, arguments = chat.project, event.get("tool_input")
    arguments = arguments if isinstance(arguments, dict) else {}
    ids = _ids_in_result(event)
    if tool in _CHANGING:
        named = arguments.get("id")
        typed = named if isinstance(named, list) else [named]
        prefixes = (prefix for each in typed if each for prefix in id_prefixes(str(each)))
        given, _ = corrections(chat.host, project, given, (*prefixes, *ids))
    if tool in _SHOWING and ids:
        stores = access.searched(project, hurried=True)
        memories = with_index(project, stores, lambda index: index.with_ids(ids))
        given = given._replace(by_tools=sorted({*given.by_tools, *map(memory_key, memories)}))
        given = tracking.track(project, given, memories)
    if tool == "get_context" and arguments.get("budget") is None:
        folders = tool_calls.read(project, {"path": arguments.get("path")}).folders()
        way = discovery.folders_down_to(project, folders)
        sources = discovery.applying_in(project, folders)
        sources += [source for folder in way for source in rule_files.in_folder(project, folder)]
        new = [source for source in sources if source.folder not in (None, project.root)]
        given, _ = enter(chat.host, project, new, given, sys.maxsize, subagent=bool(chat.subagent))
    return given


def note_command(chat: Chat, given: Given, event: Mapping[str, Any]) -> Given:
    """Return the record after a command of ours that takes memories out or rewords them."""
    return corrections(chat.host, chat.project, given, tuple(_ids_in_result(event)))[0]


def _ids_in_result(event: Mapping[str, Any]) -> list[str]:
    result = [event.get(key) for key in ("tool_response", "tool_result", "tool_output")]
    text = re.sub(r"\\+n", " ", json.dumps(result))
    return list(dict.fromkeys(re.findall(r"\b[0-9a-f]{8}\b", text)))[:100]
