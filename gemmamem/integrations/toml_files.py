"""Edits a setting in the team's `.gemmamem.toml`, and leaves the rest of the file as it is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from gemmamem.errors import FileError
from gemmamem.markdown.lines import BOM, leading_bom


def with_setting(text: str, path: Path, name: str, edit: Callable[[Any], object]) -> str:
    """Return `text` with the setting that `edit` makes of the present one, or of None."""
    try:
        document = tomlkit.parse(text.removeprefix(BOM))
    except ValueError:
        raise FileError(path, "is not valid TOML. Mend it and try again.") from None
    key = next((key for key in document if key.lower() == name), name)
    if (new := edit(document.get(key))) != document.get(key):
        document[key] = new
    return leading_bom(text) + tomlkit.dumps(document)
