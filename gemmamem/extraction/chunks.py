"""Cuts the new part of a chat into chunks that a small model can take."""

from collections.abc import Collection, Iterator, Sequence

from gemmamem.extraction.turns import Turn
from gemmamem.text.credentials import blanked

CHUNK_CHARACTERS = 8000
_CONTEXT_CHARACTERS = 500
_OVERLAP = 300  # A sentence that is cut at the end of one chunk is whole in the next.


def chunks(turns: Sequence[Turn], new: Collection[int]) -> list[list[Turn]]:
    """Return the user's turns at `new`, and the assistant's next to them, less secrets."""
    found: list[list[Turn]] = [[]]
    size = 0
    for turn in _shortened(turns, new):
        if size + len(turn.text) > CHUNK_CHARACTERS + _CONTEXT_CHARACTERS:
            found.append([])
            size = 0
        found[-1].append(turn)
        size += len(turn.text) + 30
    return [chunk for chunk in found if any(turn.role == "user" for turn in chunk)]


def ending(reply: str) -> str:
    """Return as much of an assistant's reply as the model is shown."""
    return blanked(reply)[-_CONTEXT_CHARACTERS:]


def _shortened(turns: Sequence[Turn], new: Collection[int]) -> Iterator[Turn]:
    for number, (role, text) in enumerate(turns):
        if number in new:
            text = blanked(text)
            for start in range(0, max(len(text) - _OVERLAP, 1), CHUNK_CHARACTERS - _OVERLAP):
                yield Turn(role, text[start : start + CHUNK_CHARACTERS])
        elif role == "assistant" and (number + 1 in new or number - 1 in new):
            yield Turn(role, ending(text))
