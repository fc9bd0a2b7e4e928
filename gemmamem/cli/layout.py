"""Tables, boxes and paragraphs that fit the terminal, wide scripts included.

`wcwidth` and `shutil` are imported late: they are slow to load, and a pipe has no use for them.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from gemmamem.cli.output import Namer, harmless, on_terminal, paint
from gemmamem.model.core import Memory
from gemmamem.phrases import NO_CATEGORY, count, full_text

_MIN_TEXT_WIDTH = 30


def table(memories: Sequence[Memory], name: Namer) -> list[str]:
    """Return a table for each file. A narrow terminal loses columns, never text."""
    from wcwidth import ljust, width

    columns = {
        "ID": [memory.id for memory in memories],
        "SOURCE": ["auto" if memory.source == "automatic" else "" for memory in memories],
        "CATEGORY": [memory.category or "" for memory in memories],
        "DATE": [(memory.created or "")[:10] for memory in memories],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    widths = {title: max(map(width, [title, *cells])) + 2 for title, cells in columns.items()}
    for title in ("SOURCE", "DATE", "CATEGORY"):
        if sum(widths.values()) + _MIN_TEXT_WIDTH > _terminal_width():
            widths.pop(title, None)
    indent = sum(widths.values())
    lines = [paint("".join(title.ljust(widths[title]) for title in widths) + "TEXT", dim=True)]
    for file, rows in groupby(enumerate(memories), lambda row: row[1].file):
        lines += ["", *(paint(line, bold=True) for line in _wrapped(name(file), _terminal_width()))]
        for row, memory in rows:
            id, *cells = (ljust(columns[title][row], widths[title]) for title in widths)
            text = f"{full_text(memory)} (pinned)" if memory.pinned else full_text(memory)
            first, *rest = _wrapped(text, _terminal_width() - indent)
            lines.append(paint(id, fg="yellow") + paint("".join(cells), dim=True) + first)
            lines += [" " * indent + line for line in rest]
    return lines


def box(memories: Sequence[Memory]) -> list[str]:
    """Return a box of memories that are sorted by category."""
    from wcwidth import ljust, width

    inner = min(_terminal_width(), 100) - 4

    def row(text: str, shown: str | None = None) -> str:
        return f"│ {shown or text}{' ' * (inner - width(text))} │"

    title = f" {count(len(memories), 'memory')} "
    lines = [f"╭─{title[:inner].ljust(inner, '─')}─╮"]
    date_room = 12 if inner > 40 else 0
    for category, group in groupby(memories, lambda memory: memory.category or NO_CATEGORY):
        members = list(group)
        if len(lines) > 1:
            lines.append(row(""))
        for line in _wrapped(f"{category} ({len(members)})", inner):
            lines.append(row(line, paint(line, bold=True, fg="cyan")))
        for memory in members:
            first, *rest = _wrapped(full_text(memory), inner - 2 - date_room)
            left = ljust(f"• {first}", inner - date_room)
            date = (memory.created or "")[:10].rjust(date_room) if date_room else ""
            lines.append(row(left + date, left + paint(date, dim=True)))
            lines += [row(f"  {line}") for line in rest]
    return [*lines, f"╰{'─' * (inner + 2)}╯"]


def paragraph(text: str) -> list[str]:
    """Return `text` broken at spaces to fit a terminal. A pipe gets it as one line.

    Later lines are indented further than the first. A word is never split, and nor is a command
    in backticks, so that paths and commands can be copied.
    """
    if not on_terminal():
        return [harmless(text)]
    if "\n" in text:  # Its lines are laid out already, and may be there to be copied.
        return harmless(text).split("\n")
    from wcwidth import width

    indent = " " * (len(text) - len(text.lstrip(" ")))
    first, *words = re.findall(r"(?:`[^`]*`|\S)+", harmless(text)) or [""]
    lines = [indent + first]
    for word in words:
        if width(f"{lines[-1]} {word}") <= _terminal_width():
            lines[-1] += f" {word}"
        else:
            lines.append(f"{indent}    {word}")
    return lines


def _terminal_width() -> int:
    import shutil

    return max(shutil.get_terminal_size().columns, 24)


def _wrapped(text: str, room: int) -> list[str]:
    from wcwidth import wrap

    return wrap(harmless(text), room) or [""]
