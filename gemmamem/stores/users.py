"""A separate store for each person, for assistants that serve several."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gemmamem.disk.writing import sweep
from gemmamem.errors import RefusedError
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.stores.extracted_chats import ExtractedChatFiles
from gemmamem.stores.interface import UserStore
from gemmamem.stores.markdown import FileStore

LONGEST_NAME = 254  # That of an e-mail address.
#: All but lower-case letters and the like; a dot at either end; the start of a device's name.
_UNSAFE = r"[^a-z0-9@._+-]|^\.|\.$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))."


def check_name(name: str) -> str:
    # U+FFFD is what a decoder makes of any bad byte, so it could stand for several names.
    if not name.strip(". ") or not name.isprintable() or re.search(r"[/\\\ufffd]", name):
        raise RefusedError("A user's name must be visible text with no slash, and more than dots.")
    if len(name) > LONGEST_NAME:
        raise RefusedError(f"A user's name has at most {LONGEST_NAME} characters.")
    return name


def folder_name(name: str) -> str:
    """Return a name that differs for each user, even where a disk ignores case and accents."""
    spelled = re.sub(_UNSAFE, lambda found: "%" + found[0].encode().hex("%"), check_name(name))
    if len(spelled) <= 200:
        return spelled
    import hashlib

    return f"{spelled[:100]}={hashlib.sha256(name.encode()).hexdigest()}"


class UserFiles(FileStore, UserStore):
    def __init__(self, project: Project, name: str) -> None:
        path = project.home.data / "users" / folder_name(name) / "GEMINI.md"
        super().__init__(project, Source(path, "user"))
        self.chats = ExtractedChatFiles(path.with_name("chats"))
        sweep(path.parent)
        self._home = project.home

    @contextmanager
    def held(self) -> Iterator[None]:
        self._home.prepare_data()
        try:
            yield
        finally:
            with suppress(OSError):  # An empty folder would still record the name.
                self.source.path.parent.rmdir()
