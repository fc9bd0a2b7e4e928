"""The headings, labels and phrases that many files, prompts and messages share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gemmamem.model.core import Memory

#: The heading of the section that we write memories in.
HEADING = "## Gemini Added Memories"
#: These head the memories that we give a model. Extraction knows such a block by them, so that
#: recalled text is not taken for the user's.
RECALL_TITLE = "MEMORY CONTEXT"
START_TITLE = "Memories that apply here:"
PROMPT_TITLE = "Saved memories that may bear on this request:"
MOMENT_TITLE = "Saved memories for what you have just done:"
CORRECTIONS_TITLE = "Memories have changed since this chat got them. Go by this from now on:"
#: An import may put these before a rule, so a hook ignores them when it looks for its source.
CODE_LABEL, PATHS_LABEL, AGENT_LABEL = "Code:", "For files matching", "Not for the agent"
COLONS = (":", "：", "...", "…")
STOPS = tuple(".!?。！？।؟")

#: Each has a module in `hosts`. The names stand here so that most commands load none of those.
AGENTS = ("gemini", "claude", "codex", "qwen", "copilot", "opencode", "cursor")

LEFT_OUT = "It is left out."  # After the error of a file that cannot be read.
NO_CATEGORY = "uncategorised"

SUGGESTED_CATEGORIES = ("personal", "preference", "project")


def count(number: int, noun: str) -> str:
    """Return the number with its noun: "1 memory", "2 memories"."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def full_text(memory: "Memory") -> str:
    """Return the text for wherever the memory appears alone: "Never: Force-push"."""
    return with_labels(memory.text, memory.under)


def has_words(memory: "Memory", words: Sequence[str]) -> bool:
    """Tell whether each of the casefolded `words` occurs in the memory, if only within a word."""
    return all(map(full_text(memory).casefold().__contains__, words))


def with_labels(text: str, headings: Sequence[str]) -> str:
    return " ".join([*map(as_label, headings), text]) if headings else text


def as_label(text: str) -> str:
    return text if text.endswith(COLONS + STOPS) else f"{text}:"
