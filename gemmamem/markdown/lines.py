"""Splits, joins and diffs lines as Markdown counts them: only LF, CRLF and CR end one."""

import io
from collections.abc import Iterable

BOM = "\ufeff"


def leading_bom(text: str) -> str:
    return BOM if text.startswith(BOM) else ""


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


def missing_ending(text: str, ending: str) -> str:
    """Return `ending`, or nothing if `text` already ends with a line ending."""
    return ending if text == bare(text) else ""


def count_line_ends(text: str) -> int:
    lone_returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return text.count("\n") + lone_returns


def with_paragraph(text: str, paragraph: str, ending: str) -> str:
    """Return `text` with `paragraph` at its end, after a blank line."""
    if lines := split_lines(text.removeprefix(BOM)):
        text += missing_ending(lines[-1], ending)
        if not is_blank(lines[-1]):
            text += ending
    return text + paragraph


def bare_lines(text: str) -> list[str]:
    return [bare(line) for line in split_lines(text)]


def unified_diff(old: str, new: str, name: str) -> str:
    import difflib

    before, after = bare_lines(old), bare_lines(new)
    lines = difflib.unified_diff(before, after, name, name, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def one_line(text: str) -> str:
    return " ".join(text.split())
