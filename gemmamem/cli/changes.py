"""Lays out a change like an entry of a short log: when, who, which file, the text out and in."""

from gemmamem.cli import output
from gemmamem.cli.output import Namer
from gemmamem.model.core import Memory
from gemmamem.model.reports import Change
from gemmamem.phrases import count, full_text

_MOST_SHOWN = 10


def heading(change: Change) -> str:
    what = f"undo of {change.undoes}" if change.undoes else change.action
    if change.erased:
        what += f": {count(change.erased, 'memory')}, for good"
    if change.undone:
        what += " (undone)"
    number = change.commit[:10] if change.commit else change.change
    return f"{number}  {change.time}  {change.actor}  {what}"


def body(change: Change, name: Namer, most: int | None = _MOST_SHOWN) -> list[str]:
    """Return painted lines for each file: up to `most` memories that went, and that came."""
    lines = []
    for file in dict.fromkeys(memory.file for memory in (*change.removed, *change.added)):
        lines.append(output.paint(f"  {name(file)}", dim=True))
        for sign, colour, memories in (("-", "red", change.removed), ("+", "green", change.added)):
            own = [memory for memory in memories if memory.file == file]
            lines += [output.paint(f"  {sign} {_described(m)}", fg=colour) for m in own[:most]]
            if most and own[most:]:
                lines.append(f"  {sign} and {len(own) - most:,} more")
    return lines


def _described(memory: Memory) -> str:
    labels = [f"#{memory.category}"] if memory.category else []
    if memory.pinned:
        labels.append("pinned")
    if memory.expires:
        labels.append(f"until {memory.expires}")
    if memory.cues:
        labels.append(f"cues: {' '.join(memory.cues)}")
    if memory.when:
        labels.append(f"when: {', '.join(memory.when)}")
    if memory.source == "automatic":
        labels.append("auto")
    return f"{memory.id}  {full_text(memory)}" + (f"  ({', '.join(labels)})" if labels else "")
