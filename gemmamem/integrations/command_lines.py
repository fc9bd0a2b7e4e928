"""Writes the command lines that start gemmamem, and reads them back."""

import json
import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gemmamem.project.gemini_settings import dig

_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""")


#: Settings may be shared with a machine that has gemmamem elsewhere. One on its PATH will do, if it
#: lies outside the project. This names no environment variable, which Gemini CLI would paste in.
_FALLBACK = (
    ' || (g=$(command -v gemmamem) && for d in "$(pwd)" '
    '"$(until [ -e .git ] || [ . -ef / ]; do cd .. || break; done; pwd)"; '
    'do [ "$d" = ~ ] && d=/; case $g in "$d"/*|[!/]*) exit;; esac; done && "$g" {})'
)
_ANY_FALLBACK = re.compile(re.escape(_FALLBACK.format("WORDS")).replace("WORDS", "[a-z -]+") + "$")


def hook_line(arguments: Sequence[str]) -> str:
    """Return a line for sh that runs gemmamem, and never fails."""
    return (
        f"{shlex.join([*program(), *arguments])}{_FALLBACK.format(shlex.join(arguments))} || true"
    )


def program() -> list[str]:
    """Return a command that starts this gemmamem, whatever the PATH and the current folder."""
    script = Path(sysconfig.get_path("scripts"), "gemmamem" + sysconfig.get_config_var("EXE"))
    for path in (Path(sys.argv[0]).absolute(), script):
        if path.stem == "gemmamem" and path.is_file():
            return [str(path)]
    return [sys.executable, "-P", "-m", "gemmamem"]


def is_program(words: Sequence[str]) -> bool:
    """Tell whether `program` could have returned `words`, for a gemmamem in any place."""
    if list(words) == program():
        return True
    if not words or not os.path.isabs(words[0]):
        return False
    rest = list(words[1:])
    return rest == ["-P", "-m", "gemmamem"] if rest else Path(words[0]).stem == "gemmamem"


def command_and_arguments(entry: Any) -> list[str]:
    """Return the words that a server's or a task's entry starts."""
    return list(map(str, [*as_list(dig(entry, "command")), *as_list(dig(entry, "args"))]))


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def hook_words(hook: dict[str, Any]) -> list[str]:
    """Return the words that a hook's entry starts. One with `args` is run without a shell."""
    return command_and_arguments(hook) if "args" in hook else shell_words(str(hook["command"]))


def shell_words(line: str) -> list[str]:
    """Split a line for sh or PowerShell, less the ending with which we make it never fail."""
    if line.startswith("& '"):
        return string_literals(line)
    try:
        return shlex.split(_ANY_FALLBACK.sub("", line.removesuffix(" || true")))
    except ValueError:
        return line.split()


def string_literals(code: str) -> list[str]:
    """Return the value of each quoted string in `code`."""
    return list(map(_unquoted, _STRING.findall(code)))


def _unquoted(literal: str) -> str:
    if literal.startswith("'"):
        return literal[1:-1].replace("''", "'")
    try:
        return str(json.loads(literal))
    except ValueError:
        return literal


def quoted_words(words: list[str]) -> list[str]:
    """Return string literals that JSON, TOML, Lua and Emacs Lisp all read alike."""
    return [json.dumps(word, ensure_ascii=False) for word in words]


def single_quoted(word: str) -> str:
    """Return a string literal for PowerShell or Vim."""
    return "'" + word.replace("'", "''") + "'"
