"""Finds the front matter at the top of a Markdown file. Lines count from zero."""

from collections.abc import Sequence
from typing import NamedTuple

_YAML_FENCES = {"---": ("---", "...")}
_TOML_FENCES = {"+++": ("+++",)}


class Fences(NamedTuple):
    """The lines that open and close front matter."""

    opening: int
    closing: int | None  # None if it never closes.


def find_front_matter(
    lines: Sequence[str], *, allow_toml: bool = False, allow_leading_space: bool = False
) -> Fences | None:
    """Return the fences of the front matter, or None if `lines` do not open any.

    `allow_leading_space` accepts blank lines above it, and indented fences.
    """
    strip = str.strip if allow_leading_space else str.rstrip
    opening = 0
    while allow_leading_space and opening < len(lines) and not lines[opening].strip():
        opening += 1
    known = _YAML_FENCES | _TOML_FENCES if allow_toml else _YAML_FENCES
    closers = known.get(strip(lines[opening])) if opening < len(lines) else None
    if not closers:
        return None
    for number in range(opening + 1, len(lines)):
        if strip(lines[number]) in closers:
            return Fences(opening, number)
    return Fences(opening, None)
