"""Splits a line for the shell into its simple commands. It runs and expands nothing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gemmamem import limits

_TOKEN = re.compile(
    r"""(?P<skipped>[^\S\n]+|\\\n|\#.*|\d*[<>]&[\d-]+)
    | (?P<text_follows><<[<-]?)
    | (?P<file_follows>[\d&]?>[>|&]?|<)
    | (?P<end>[;|&()`\n]|\$\()
    | (?P<word>(?:[^\s'"\\;|&()<>`$]|\$(?!\()|\\.|'[^']*'|"(?:[^"\\]|\\[\s\S])*+")++)
    | (?P<unclosed>[\s\S])""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)["]""", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? *\\?(['"]?)([A-Za-z_][\w.-]*)\1""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORDS = ("if", "then", "else", "elif", "while", "until", "do", "!", "{")
_SHELL = re.compile(r"(?:.*/)?(?:ba|z|da)?sh -[a-z]*c")


class Command(NamedTuple):
    words: list[str]  # Unquoted, and without `VAR=` prefixes.
    files: list[str]  # Those that its input or output is redirected to.
    depth: int = 0  # In how many parentheses it stands.


def commands(line: str) -> list[Command]:
    """Return the commands of `line`, or none if it cannot be parsed or is too long."""
    line = "\n".join(_without_here_documents(line))
    if len(line) > limits.COMMAND_CHARACTERS:
        return []
    found, previous = [Command([], [])], None
    for token in _TOKEN.finditer(line):
        kind, current = token.lastgroup, found[-1]
        if kind == "unclosed":
            return []
        if kind == "end":
            step = {"(": 1, "$(": 1, ")": -1}.get(token[0], 0)
            found.append(Command([], [], max(current.depth + step, 0)))
        elif kind == "word" and previous == "file_follows":
            current.files.append(_unquoted(token[0]))
        elif kind == "word" and previous != "text_follows":
            is_prefix = token[0] in _KEYWORDS or _ASSIGNMENT.match(token[0])
            if current.words or not is_prefix:
                current.words.append(_unquoted(token[0]))
        previous = previous if kind == "skipped" else kind
    return [
        inner
        for command in found
        if command.words or command.files
        for inner in _unwrapped(command)
    ]


def _without_here_documents(text: str) -> Iterator[str]:
    """Yield the lines that are no part of a here-document. One that never ends is none."""
    lines = text.replace("\r\n", "\n").split("\n")
    last_place = {line.strip(): number for number, line in enumerate(lines)}
    ends: list[str] = []
    for number, line in enumerate(lines):
        if not ends:
            yield line
            ends = [
                end for _, end in _HERE_DOCUMENT.findall(line) if last_place.get(end, 0) > number
            ]
        elif line.strip() == ends[0]:
            del ends[0]


def _unquoted(word: str) -> str:
    def inside(quoted: re.Match[str]) -> str:
        return quoted[1] or quoted[2] or re.sub(r'\\(["\\$`])', r"\1", quoted[3] or "")

    return _QUOTED.sub(inside, word)


def _unwrapped(command: Command) -> list[Command]:
    """Return the commands in `bash -c LINE`, or else `command` itself."""
    match command.words:
        case [shell, flags, line] if _SHELL.fullmatch(f"{shell} {flags}"):
            return [
                inner._replace(depth=inner.depth + command.depth + 1) for inner in commands(line)
            ]
    return [command]
