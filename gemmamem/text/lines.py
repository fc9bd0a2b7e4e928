"""Lines as Markdown and git count them: only LF, CRLF and CR end one."""

import io
from collections.abc import Iterable

BOM = "\ufeff"


def split_lines(text: str) -> list[str]:
    """Split `text`, keeping the line endings."""
    return io.StringIO(text, newline="").readlines()


def bare(line: str) -> str:
    return line.rstrip("\r\n")


def is_blank(line: str) -> bool:
    return not line.strip(" \t\r\n")


def line_ending(lines: Iterable[str]) -> str:
    """Return the first line ending among `lines`, or LF."""
    return next((ending for line in lines if (ending := line[len(bare(line)) :])), "\n")


def line_number(text: str, offset: int) -> int:
    return len(split_lines(text[:offset] + "."))


def with_paragraph(text: str, paragraph: str, ending: str) -> str:
    """Return `text` with `paragraph` at its end, after a blank line."""
    last = split_lines(text.removeprefix(BOM))[-1:]
    gap = ending * ((last[0] == bare(last[0])) + (not is_blank(last[0]))) if last else ""
    return text + gap + paragraph
