"""Reads the word lists in `data/`, each when it is first needed, and makes patterns of them.

A file holds words with white space between them. A line that starts with `#` is a comment. A line
such as `[de]` starts a section, and `[claim stale]` starts one that has two names.
"""

import pkgutil
import re
from collections.abc import Iterable
from functools import cache

from gemmamem.language.words import is_unspaced


@cache
def word_list(name: str, section: str | None = None) -> frozenset[str]:
    """Return the words of `data/NAME.txt`: all of them, or those in the sections of this name."""
    found: list[str] = []
    wanted = section is None
    for line in _lines(name):
        if line.startswith("["):
            wanted = section is None or section in line.strip("[]").split()
        elif wanted and not line.startswith("#"):
            found += line.split()
    if not found:
        raise LookupError(f"{name}.txt has no words in section {section}")
    return frozenset(found)


@cache
def _lines(name: str) -> list[str]:
    # importlib.resources takes too long to import for a hook.
    data = pkgutil.get_data("gemmamem.language", f"data/{name}.txt") or b""
    return data.decode().splitlines()


def any_of(entries: Iterable[str], *, underscore_ends_word: bool = False) -> str:
    """Return a pattern for any of `entries`, in which `*` stands for letters and `_` for a space.

    An entry matches whole words only. An emoji, or one in an unspaced script, matches anywhere.
    """
    whole_words, anywhere = [], []
    # The longest goes first, so that "non-goal" wins over "non".
    for entry in sorted(entries, key=lambda entry: (-len(entry), entry)):
        pattern = re.escape(entry).replace(r"\*", r"\w{0,20}").replace("_", " ")
        if is_unspaced(entry[0]) or not any(map(str.isalpha, entry)):
            anywhere.append(pattern)
        else:
            whole_words.append(pattern)
    letter = r"[^\W_]" if underscore_ends_word else r"\w"
    bounded = f"(?<!{letter})(?:{'|'.join(whole_words)})(?!{letter})"
    return f"(?:{'|'.join([bounded, *anywhere] if whole_words else anywhere)})"
