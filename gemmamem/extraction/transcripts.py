"""Reads the transcripts of Gemini CLI, Claude Code and Qwen Code, and plain arrays of messages."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from gemmamem.disk.reading import decode_input
from gemmamem.errors import FileError
from gemmamem.extraction.turns import Chat, turn_of
from gemmamem.markdown.lines import BOM

Record = dict[str, Any]
_UNKNOWN = (
    "is in an unknown format. Known are the transcripts of Gemini CLI, Claude Code and Qwen Code, "
    'and a JSON array of {"role", "content"}, in UTF-8, or in UTF-16 with a BOM.'
)


def parse(data: bytes, name: str, warn: Callable[[str], None]) -> Chat:
    """Return the chat in a transcript, whose format is told from its first records."""
    whole = _json(data)
    if isinstance(whole, list):
        return from_messages(whole, name)
    records = iter([whole]) if isinstance(whole, dict) else _records(data, name, warn)
    for first in records:
        if "projectHash" in first or ("sessionId" in first and "messages" in first):
            return _gemini(chain([first], records))
        if "type" in first and first.keys() & {"sessionId", "message", "leafUuid", "messageId"}:
            return _claude(chain([first], records))
        if "type" not in first:
            break
    raise FileError(name, _UNKNOWN)


def from_messages(messages: Iterable[Any], name: str) -> Chat:
    """Return the chat in a list of objects with a "role" and a "content"."""
    turns = []
    for message in messages:
        if not isinstance(message, dict) or "role" not in message:
            raise FileError(name, _UNKNOWN)
        turns.append(turn_of(message["role"], message.get("content")))
    return Chat("", list(filter(None, turns)))


def _json(data: bytes | str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def _records(data: bytes, name: str, warn: Callable[[str], None]) -> Iterator[Record]:
    """Yield each line's object. A bad last line gets no warning: it may be half written."""
    bad, begun = 0, False
    # JSON has no \x escape, so a byte that is not text spoils its own line and no other.
    text = decode_input(data, name, "backslashreplace")
    for number, found in enumerate(re.finditer(r".+\n?|\n", text), 1):
        line = found[0].removeprefix(BOM)  # Joined files have one each.
        if line.isspace():
            continue
        if bad:
            warn(f"{name}:{bad} is not a JSON object, and is left out.")
        record = _json(line)
        bad = 0 if isinstance(record, dict) else number
        if bad and not begun:
            return
        if not bad:
            begun = True
            yield record


def _objects(value: Any) -> list[Record]:
    return (
        [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []
    )


def _gemini(records: Iterable[Record]) -> Chat:
    """Replay the log: a repeated id updates its message, and `$` records revise the history."""
    messages: dict[str, Record] = {}
    session = ""
    for record in records:
        if record.get("kind") == "subagent":  # Its "user" is another model.
            return Chat("", [])
        session = session or str(record.get("sessionId") or "")
        changes = record.get("$set", record)
        if isinstance(changes, dict) and "messages" in changes:
            messages = _reset(messages, _objects(changes["messages"]))
        elif isinstance(patch := record.get("$patch"), dict):
            _patch(messages, patch)
        elif "$rewindTo" in record:
            ids = list(messages)
            target = str(record["$rewindTo"])
            messages = {id: messages[id] for id in ids[: ids.index(target) if target in ids else 0]}
        elif "id" in record and "type" in record:
            messages[str(record["id"])] = record
    # `displayContent` is what was typed, before files and commands were expanded into it.
    turns = (
        turn_of(message.get("type"), message.get("displayContent") or message.get("content"))
        for message in messages.values()
    )
    return Chat(session, list(filter(None, turns)))


def _is_lost_on_resume(message: Record) -> bool:
    """Tell a first prompt that follows a hook's text, which Gemini CLI drops on a resume."""
    return "<hook_context>" in str(message.get("content"))[:40]


def _reset(old: dict[str, Record], listed: list[Record]) -> dict[str, Record]:
    new = {str(message.get("id", number)): message for number, message in enumerate(listed)}
    compressed = any("<state_snapshot>" in str(message.get("content")) for message in listed)
    kept = {id: message for id, message in old.items() if compressed or _is_lost_on_resume(message)}
    return kept | {id: old.get(id, {}) | message for id, message in new.items()}


def _patch(messages: dict[str, Record], patch: Record) -> None:
    for update in _objects(patch.get("updates")):
        if (id := str(update.get("id"))) in messages:
            messages[id] |= update
    removed = patch.get("removeIds")
    for id in map(str, removed) if isinstance(removed, list) else ():
        if id in messages and not _is_lost_on_resume(messages[id]):
            del messages[id]


def _claude(records: Iterable[Record]) -> Chat:
    """Read Claude Code's log, or Qwen Code's, whose messages have `parts`."""
    session, turns = "", []
    for record in records:
        session = session or str(record.get("sessionId") or "")
        message = record.get("message")
        synthetic = any(map(record.get, ("isMeta", "isSidechain", "isCompactSummary")))
        if record.get("type") == "user" and record.get("provenance", "real_user") != "real_user":
            synthetic = True
        if isinstance(message, dict) and not synthetic and "toolUseResult" not in record:
            turns.append(
                turn_of(record.get("type"), message.get("content") or message.get("parts"))
            )
    return Chat(session, list(filter(None, turns)))
