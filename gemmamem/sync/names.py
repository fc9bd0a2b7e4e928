"""The names of files in the sync repository, and how it spells their text."""

import re

from gemmamem.markdown.lines import BOM
from gemmamem.project.files import archive_name

GLOBAL = "global"
#: A name that every system can have, and that leads out of no folder.
_PART = r"(?!\.|(?:con|prn|aux|nul|com\d|lpt\d)[./])[^/\\:*?\"<>|\x00-\x1f\ud800-\udfff]{1,200}"
_NOTE = rf"(?i)(?!memory(?:\.archive)?\.md$)(?:{_PART}/){{0,8}}{_PART}\.md"


def file_names(slot: str) -> tuple[str, str]:
    """Return the names of a slot's memory file and archive. They are the same on any machine."""
    name = f"{slot}/GEMINI.md" if slot == GLOBAL else f"{slot}/MEMORY.md"
    return name, archive_name(name)


def slot_of(name: str) -> str:
    return GLOBAL if name.startswith(f"{GLOBAL}/") else "/".join(name.split("/")[:2])


def is_note(name: str) -> bool:
    """Tell whether it is a Markdown file beside a private file, or in a folder there."""
    is_other = name.startswith("projects/") and name not in file_names(slot_of(name))
    return is_other and bool(re.fullmatch(_NOTE, name.split("/", 2)[-1]))


def unit_of(name: str) -> str:
    """Return what is held back together: a memory file with its archive, or a single note."""
    return name if is_note(name) else slot_of(name)


def canonical(text: str) -> str:
    """Return `text` as the repository spells it: no BOM, and LF at the end of every line."""
    text = text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")
    return text + "\n" if text and not text.endswith("\n") else text
