"""Edits another program's JSON settings."""

import copy
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gemmamem.errors import FileError
from gemmamem.integrations.steps import FileStep, Receipt, whole_file_step
from gemmamem.markdown.lines import leading_bom, line_ending, split_lines
from gemmamem.project.gemini_settings import parse_json

JsonObject = dict[str, Any]
Edit = Callable[[JsonObject], None]


def json_step(
    path: Path, add: Edit, remove: Callable[[JsonObject, JsonObject, Receipt], None]
) -> FileStep:
    """Return a step that edits a JSON file.

    `add` and `remove` change the parsed object in place. `remove` is also given the user's own
    settings, from before `install`.
    """

    def edited(text: str, edit: Edit, verb: str) -> str:
        before = parse_json(text, path)
        after = copy.deepcopy(before)
        try:
            edit(after)
        except (AttributeError, TypeError):
            raise FileError(path, "does not have the expected shape, so it is unchanged.") from None
        if after == before:
            return text
        if _has_comments(text):
            ours: dict[str, Any] = {}
            add(ours)
            cause = f"has comments, which an edit would lose. {verb} this yourself:\n"
            raise FileError(path, cause + json.dumps(ours, indent=2, ensure_ascii=False))
        indent = re.search(r"^[ \t]+", text, re.MULTILINE)
        dumped = json.dumps(after, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        # Text that a JavaScript program cut short may end in half a character, as an escape.
        dumped = dumped.encode(errors="backslashreplace").decode()
        return leading_bom(text) + dumped.replace("\n", line_ending(split_lines(text)))

    def removed(text: str, receipt: Receipt) -> str:
        earlier = parse_json(receipt.before or "", path)
        return edited(text, lambda data: remove(data, earlier, receipt), "Remove")

    return FileStep(path, lambda text: edited(text, add, "Add"), removed)


def whole_json_step(
    path: Path, data: object, is_ours: Callable[[JsonObject, Receipt], bool]
) -> FileStep:
    """Return a `whole_file_step` for JSON. An unreadable file is ours only if it has a receipt."""

    def text_is_ours(text: str, receipt: Receipt) -> bool:
        try:
            return is_ours(parse_json(text, path), receipt)
        except (FileError, AttributeError, TypeError):
            return bool(receipt.after)

    return whole_file_step(
        path, json.dumps(data, indent=2, ensure_ascii=False) + "\n", text_is_ours
    )


def _has_comments(text: str) -> bool:
    """Tell whether the text has a slash outside its strings, which plain JSON never has."""
    return "/" in re.sub(r'"(?:[^"\\]|\\.)*"', "", text)
