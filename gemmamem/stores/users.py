"""A separate store for each person, for assistants that serve several."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gemmamem.disk.paths import real
from gemmamem.errors import FileError, RefusedError
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state.extracted_chats import ExtractedChatFiles
from gemmamem.stores.files import FileStore, MarkdownList
from gemmamem.stores.interface import UserStore

_LONGEST_NAME = 254  # That of an e-mail address.
#: All but lower-case letters and the like; a dot at either end; the start of a device's name.
_UNSAFE = r"[^a-z0-9@._+-]|^\.|\.$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))."
#: Slashes; controls and line ends; what reorders the text around it; a BOM; and what a decoder
#: makes of a bad byte, which could stand for several names. Joiners and wide spaces are spelling.
_FORBIDDEN = r"[/\\\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff\ufffd]"


def check_name(name: str) -> str:
    """Return `name`, or refuse it if it cannot be a user's name."""
    if found := re.search(_FORBIDDEN, name):
        character = f"U+{ord(found[0]):04X} {unicodedata.name(found[0], '')}".strip()
        raise RefusedError(f"A user's name cannot hold {character}, at position {found.end()}.")
    if all(c == "." or unicodedata.category(c) in ("Zs", "Cf") for c in name):
        code_points = ", ".join(f"U+{ord(c):04X}" for c in dict.fromkeys(name))
        raise RefusedError(
            "A user's name needs a visible character that is not a dot. "
            + (f"This one has only {code_points}." if name else "This one is empty.")
        )
    if len(name) > _LONGEST_NAME:
        raise RefusedError(f"A user's name has at most {_LONGEST_NAME} characters.")
    return name


def folder_name(name: str) -> str:
    """Return a name that differs for each user, even where a disk ignores case and accents."""
    spelled = re.sub(_UNSAFE, lambda found: "%" + found[0].encode().hex("%"), check_name(name))
    if len(spelled) <= 200:
        return spelled
    import hashlib

    return f"{spelled[:100]}={hashlib.sha256(name.encode()).hexdigest()}"


class UserFiles(FileStore, UserStore):
    """A user's store, as files in a folder of their own."""

    def __init__(self, project: Project, name: str) -> None:
        path = project.home.data / "users" / folder_name(name) / "GEMINI.md"
        super().__init__(project, Source(path, "user"))
        self.chats = ExtractedChatFiles(path.with_name("chats"))
        project.files.considered.add(self.source)
        self._home = project.home

    @contextmanager
    def held(self) -> Iterator[None]:
        self._home.prepare_data()
        try:
            with super().held():
                yield
        finally:
            with suppress(OSError):  # An empty folder would still record the name.
                self.source.path.parent.rmdir()

    def discard(self) -> None:
        self.archive.discard()
        self.active.discard()
        self.chats.erase()

    def drop_unreadable(self, *, dry_run: bool) -> list[Path]:
        dropped = [
            memory_list
            for memory_list in (self.active, self.archive)
            if not _is_readable(memory_list)
        ]
        for memory_list in dropped:
            if not dry_run:
                self._remove(memory_list)
            memory_list.assume_empty()
        return [memory_list.path for memory_list in dropped]

    def _remove(self, memory_list: MarkdownList) -> None:
        path, target = memory_list.path, real(memory_list.path)
        try:
            if path.is_dir() and not path.is_symlink():
                import shutil

                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise FileError(memory_list.name, f"cannot be deleted: {error.strerror}.") from error
        if target.exists() and target != real(self.source.path):
            self._project.warn(f"{memory_list.name} was a link. Its target, {target}, stays.")


def _is_readable(memory_list: MarkdownList) -> bool:
    try:
        memory_list.entries()
    except FileError:
        return False
    return not memory_list.document.conflict
