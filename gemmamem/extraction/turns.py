"""A chat, cut down to what the user typed and what the assistant said in prose."""

import re
from typing import Any, Literal, NamedTuple

from gemmamem.text.wording import PROMPT_TITLE, RECALL_TITLE, START_TITLE

#: Hosts store these in the user's name, but no user typed them.
_TAGS = (
    r"(?:session|hook|loaded|project|global|environment)_context|state_snapshot|system-reminder"
    r"|task-notification|(?:local-command|command)-(?:name|message|args|stdout|stderr|caveat)"
    r"|bash-(?:input|stdout|stderr)|ide_\w{1,40}|(?:session-start|user-prompt-submit)-hook"
)
_WRAPPED = re.compile(rf"<({_TAGS})\b[^<>]{{0,200}}>.*?(?:</\1>|\Z)", re.DOTALL)
#: A closing tag with no opening one: the wrapped text had that tag in it, and went on to here.
_UP_TO_STRAY_CLOSER = re.compile(rf"\A.*</(?:{_TAGS})>", re.DOTALL)
_APPENDED = re.compile(r"--- Content from referenced files ---.*", re.DOTALL)
#: Our own block, which an assistant that we serve may have put into a turn.
_RECALLED = re.compile(
    f"^(?:{'|'.join(map(re.escape, (RECALL_TITLE, PROMPT_TITLE, START_TITLE)))})"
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


class Turn(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Chat(NamedTuple):
    id: str  # Empty where the format has none.
    turns: list[Turn]


def turn(role: object, content: Any) -> Turn | None:
    """Return a message's prose, given its content as a string or as a list of parts."""
    parts = [{"text": p} if isinstance(p, str) else p for p in _as_list(content)]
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
    bare = (_UP_TO_STRAY_CLOSER.sub("", _WRAPPED.sub("", t)) for t in texts if isinstance(t, str))
    return "\n".join(bare).encode(errors="replace").decode().strip()
