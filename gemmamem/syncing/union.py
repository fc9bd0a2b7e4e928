"""Joins two skeletons that have no common past, so that all the text of both stays as it reads."""

import re
from difflib import SequenceMatcher

from gemmamem.merging.skeletons import PLACEHOLDER
from gemmamem.text.wording import HEADING

#: A fenced block or a line, with the blank lines and rules below it, which mean nothing alone.
_PIECE = re.compile(r"(?m)^(?: *(`{3,}|~{3,})(?s:.*?)\n *\1+ *|.*)\n(?:[-=|:* \t]*\n)*")
_BLOCK_STARTS = ("#", "```", "~~~")


def union(ours: str, theirs: str) -> str:
    """What both have is there once. Where they differ, ours comes first."""
    mine, other = ([found[0] for found in _PIECE.finditer(text)] for text in (ours, theirs))
    my_keys, other_keys = ([piece.strip() for piece in pieces] for pieces in (mine, other))
    own, text, done = set(my_keys), "", 0
    for _, _, end, c, d in SequenceMatcher(None, my_keys, other_keys, autojunk=False).get_opcodes():
        if not own.issuperset(other_keys[c:d]):
            new = (p for p in other[c:d] if not (p.strip() in own and _stands_once(p)))
            text = _followed(_followed(text, "".join(mine[done:end])), "".join(new))
            done = end
    return _followed(text, "".join(mine[done:]))


def _stands_once(piece: str) -> bool:
    return piece.startswith((PLACEHOLDER, HEADING))


def _followed(text: str, more: str) -> str:
    """A line right below a list would become part of its last memory."""
    last = text[:-1].rpartition("\n")[2]
    touching = last.strip() and more.partition("\n")[0].strip() and not more.startswith(PLACEHOLDER)
    if touching and (last.startswith(PLACEHOLDER) or more.startswith(_BLOCK_STARTS)):
        return f"{text}\n{more}"
    return text + more
