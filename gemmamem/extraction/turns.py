"""Cuts a chat down to its turns of prose, and those into chunks that a small model can take."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from gemmamem.credentials import blanked
from gemmamem.language.words import estimate_tokens
from gemmamem.phrases import (
    CORRECTIONS_TITLE,
    MOMENT_TITLE,
    PROMPT_TITLE,
    RECALL_TITLE,
    START_TITLE,
)

#: Hosts store these in the user's name, but no user typed them.
_TAGS = (
    r"(?:session|hook|loaded|project|global|environment)_context|state_snapshot|system-reminder"
    r"|task-notification|(?:local-command|command)-(?:name|message|args|stdout|stderr|caveat)"
    r"|bash-(?:input|stdout|stderr)|ide_\w{1,40}|(?:session-start|user-prompt-submit)-hook"
    r"|qwen:[\w-]{1,60}"
)
_WRAPPED = re.compile(rf"<({_TAGS})\b[^<>]{{0,200}}>.*?(?:</\1>|\Z)", re.DOTALL)
#: A closing tag with no opening one: the wrapped text had that tag in it, and went on to here.
_UP_TO_STRAY_CLOSER = re.compile(rf"\A.*</(?:{_TAGS})>", re.DOTALL)
_APPENDED = re.compile(r"--- Content from referenced files ---.*", re.DOTALL)
_OUR_TITLES = (RECALL_TITLE, PROMPT_TITLE, START_TITLE, MOMENT_TITLE, CORRECTIONS_TITLE)
#: Our own block, which an assistant that we serve may have put into a turn.
_RECALLED = re.compile(
    f"^(?:{'|'.join(map(re.escape, _OUR_TITLES))})"
    r"[ \r]*\n(?:(?:- .*|[\w-]+:|\(.*\)|)\r?(?:\n|\Z))*+",
    re.MULTILINE,
)
_NOT_TYPED = (
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
    "[Request interrupted by user",
    "This session is being continued from a previous conversation",
)

#: With the instructions and a reply, this fits Ollama's usual window of 4,096 tokens.
CHUNK_TOKENS = 2000
_CONTEXT_TOKENS = 125
_CONTEXT_CHARACTERS = 500
_OVERLAP = 300  # A sentence that is cut at the end of one chunk is whole in the next.


class Turn(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Chat(NamedTuple):
    id: str  # Empty where the format has none.
    turns: list[Turn]


def turn_of(role: object, content: Any) -> Turn | None:
    """Return a message's prose, given its content as a string or as a list of parts."""
    parts = [{"text": part} if isinstance(part, str) else part for part in _as_list(content)]
    parts = [part for part in parts if isinstance(part, dict)]
    speaker = str(role).lower()
    if speaker in ("assistant", "gemini", "model"):
        text = _prose(parts)
        return Turn("assistant", text) if text else None
    # Text beside a tool's result comes from the tool or the host as well.
    if speaker not in ("user", "human") or any(map(_is_tool_result, parts)):
        return None
    text = _RECALLED.sub("", _APPENDED.sub("", _prose(parts))).strip()
    return Turn("user", text) if text and not text.startswith(_NOT_TYPED) else None


def _as_list(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [content]


def _is_tool_result(part: dict[str, Any]) -> bool:
    return "functionResponse" in part or part.get("type") == "tool_result"


def _prose(parts: list[dict[str, Any]]) -> str:
    texts = (part.get("text") for part in parts if not part.get("thought"))
    bare = (
        _UP_TO_STRAY_CLOSER.sub("", _WRAPPED.sub("", text))
        for text in texts
        if isinstance(text, str)
    )
    return "\n".join(bare).encode(errors="replace").decode().strip()


def chunks(turns: Sequence[Turn], new: Collection[int]) -> list[list[Turn]]:
    """Return the user's turns at `new` and the replies beside them, in chunks, without secrets."""
    found: list[list[Turn]] = [[]]
    size = 0
    for turn in _shortened(turns, new):
        if size + estimate_tokens(turn.text) > CHUNK_TOKENS + _CONTEXT_TOKENS:
            found.append([])
            size = 0
        found[-1].append(turn)
        size += estimate_tokens(turn.text) + 8
    return [chunk for chunk in found if any(turn.role == "user" for turn in chunk)]


def reply_tail(reply: str) -> str:
    """Return as much of an assistant's reply as the model is shown."""
    return blanked(reply)[-_CONTEXT_CHARACTERS:]


def _shortened(turns: Sequence[Turn], new: Collection[int]) -> Iterator[Turn]:
    for number, (role, text) in enumerate(turns):
        if number in new:
            yield from (Turn(role, piece) for piece in _pieces(blanked(text)))
        elif role == "assistant" and (number + 1 in new or number - 1 in new):
            yield Turn(role, reply_tail(text))


def _pieces(text: str) -> Iterator[str]:
    """Cut `text` into overlapping pieces, each of which fits a chunk."""
    start = 0
    while True:
        piece = text[start : start + 4 * CHUNK_TOKENS]
        while (tokens := estimate_tokens(piece)) > CHUNK_TOKENS:
            piece = piece[: len(piece) * CHUNK_TOKENS // tokens]
        yield piece
        if start + len(piece) >= len(text):
            return
        start += len(piece) - _OVERLAP
