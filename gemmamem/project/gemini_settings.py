"""Reads the parts of Gemini CLI's `settings.json` that say where memory files are.

Its reader of JSON with comments serves for the settings of other programs too.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk.paths import confined
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.markdown.lines import BOM

DEFAULT_NAME = "GEMINI.md"
#: A project may not pass off a file such as `.env` as a memory file.
PROSE_NAME = r"(?i).+\.(md|mdc|markdown|txt)|\.\w+rules"


class GeminiSettings(NamedTuple):
    """The names of memory files, and the markers of a root. None means that it is not set."""

    names: tuple[str, ...] | None = None
    markers: tuple[str, ...] | None = None

    def over(self, base: "GeminiSettings") -> "GeminiSettings":
        """Return these settings, with those of `base` where they are not set."""
        return GeminiSettings(
            base.names if self.names is None else self.names,
            base.markers if self.markers is None else self.markers,
        )

    @property
    def file_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(self.names or ()), DEFAULT_NAME]))

    @property
    def boundary_markers(self) -> tuple[str, ...]:
        return (".git",) if self.markers is None else self.markers


def load(
    folder: Path, warn: Callable[[str], None], boundary: Path | None = None, text: str | None = None
) -> GeminiSettings:
    """Read the settings of the home, or of a folder of the project at `boundary`.

    `text` stands in for the file.
    """
    path = folder / ".gemini" / "settings.json"
    if text is None and not os.path.lexists(path):
        return GeminiSettings()
    try:
        data = read_json(confined(path, boundary)) if text is None else parse_json(text, path)
        context = dig(data, "context")
    except FileError as error:
        warn(f"{error} Its settings are not used.")
        return GeminiSettings()

    def strings(key: str, allowed: Callable[[str], object]) -> tuple[str, ...] | None:
        value = dig(context, key)
        if value is None:
            return None
        accepted = []
        for member in value if isinstance(value, list) else [value]:
            if (
                isinstance(member, str)
                and _is_plain_name(member.strip())
                and allowed(member.strip())
            ):
                accepted.append(member.strip())
            else:
                warn(f"{path}: context.{key} {member!r} is not used: it must be a plain name.")
        return tuple(accepted)

    return GeminiSettings(
        strings("fileName", lambda name: boundary is None or re.fullmatch(PROSE_NAME, name)),
        strings("memoryBoundaryMarkers", lambda marker: True),
    )


def read_json(path: Path) -> Any:
    """Read JSON that may have comments. A missing or blank file is an empty object."""
    return parse_json(read_text(path) or "", path)


def parse_json(text: str, path: Path) -> Any:
    text = text.removeprefix(BOM)
    if not text.strip():
        return {}
    import jsonc

    try:
        return jsonc.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not valid JSON: {error}.") from None


def dig(data: Any, *keys: str) -> Any:
    """Return `data[key][key]…`, or None where the data has another shape."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _is_plain_name(name: str) -> bool:
    return name.isprintable() and not re.search(r"[/\\:]|\.\.|^\.?$", name) and len(name) < 200
