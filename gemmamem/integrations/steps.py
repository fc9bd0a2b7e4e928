"""The steps of an integration, and the receipts by which `uninstall` gives each file back."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gemmamem.disk import json_state, writing
from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_text
from gemmamem.integrations.marked_lines import MarkedLines
from gemmamem.markdown.lines import unified_diff
from gemmamem.project.home import Home
from gemmamem.project.project import Project

FORMAT = 1


class Receipt(NamedTuple):
    """The default stands for a receipt that does not exist."""

    before: str | None = None  # The user's own text; None if there was none.
    #: Whether `before` is known. A receipt without a format lacks it if the file named us already.
    is_complete: bool = False
    after: str = ""  # The `digest` of what we wrote.
    folders: tuple[str, ...] = ()  # Those that we made.


def digest(text: str | None) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()


def read_receipt(home: Home, place: str) -> Receipt:
    path = _path(home, place)

    def convert(data: dict[str, Any]) -> Receipt | None:
        json_state.check_format(path, data.get("format", FORMAT), FORMAT)
        if not isinstance(before := data.get("before"), str | None):
            return None
        folders = tuple(map(str, data.get("folders", ())))
        return Receipt(before, "before" in data, str(data.get("after", "")), folders)

    with suppress(json_state.DamagedError):
        return json_state.read(path, convert) or Receipt()
    return Receipt()


def write_receipt(home: Home, place: str, receipt: Receipt) -> None:
    home.prepare_data()
    data = {"before": receipt.before, "after": receipt.after, "folders": receipt.folders}
    json_state.lock_and_write(_path(home, place), {"format": FORMAT} | data)


def remove_receipt(home: Home, place: str) -> None:
    path = _path(home, place)
    path.unlink(missing_ok=True)
    with suppress(OSError):
        os.rmdir(path.parent)


def _path(home: Home, place: str) -> Path:
    """A receipt is named from the home folder, which may move. Release 0.2.0 used the full path."""
    names = (place, place.replace(f"{real(home.path)}{os.sep}", "~/", 1))
    old, new = (home.data / "receipts" / f"{digest(name)[:16]}.json" for name in names)
    return old if old.exists() else new


class Options(NamedTuple):
    """The options of `gemmamem install`."""

    snapshots: tuple[str, ...] = ()
    allow: bool = False
    extract: bool = False
    team: bool = False  # The hooks that the team tracks are about to get ours.


class Action(NamedTuple):
    """A change that is planned, and that `run` makes."""

    summary: str
    diff: str
    run: Callable[[], object]


class Step(Protocol):
    """One part of an integration. Each method returns None where there is nothing to do."""

    def install(self, project: Project) -> Action | None: ...

    def uninstall(self, project: Project) -> Action | None: ...


class FileStep(NamedTuple):
    """Changes a text file. To `add` and `remove`, '' stands for a file that does not exist.

    A receipt keeps the user's own text, so a file that nobody has touched since comes back
    byte for byte. Otherwise `remove` takes out our part, and puts back what that had replaced.
    """

    path: Path
    add: Callable[[str], str]
    remove: Callable[[str, Receipt], str]
    executable: bool = False
    private: bool = False  # If we create it, only the user may read it.

    def install(self, project: Project) -> Action | None:
        old = read_text(self.path, project.show(self.path))
        new = self.add(old or "")
        if new == (old or ""):
            return None
        writing.check_writable(real(self.path), project.show(self.path))
        last = read_receipt(project.home, self._place)
        before = self._without_ours(old, last)

        def run() -> None:
            made = tuple(str(folder) for folder in self.path.parents if not folder.exists())
            receipt = Receipt(before, True, digest(new), last.folders or made)
            write_receipt(project.home, self._place, receipt)
            mode = writing.PRIVATE if self.private else writing.SHARED
            if self.executable:
                mode = 0o777
            writing.rewrite(self.path, self.add, project.show(self.path), mode)

        return self._action(project, "Wrote" if old is None else "Changed", old, new, run)

    def uninstall(self, project: Project) -> Action | None:
        old = read_text(self.path, project.show(self.path))
        if old is None:
            return None
        receipt = read_receipt(project.home, self._place)
        new = self._without_ours(old, receipt)
        if new == old:
            return None

        def run() -> None:
            if new is None:
                self.path.unlink()
            else:
                writing.rewrite(
                    self.path,
                    lambda now: new if now == old else self.remove(now, receipt),
                    self.path,
                )
            remove_receipt(project.home, self._place)
            for folder in self.path.parents[: len(receipt.folders)]:
                with suppress(OSError):
                    os.rmdir(folder)

        return self._action(project, "Removed" if new is None else "Restored", old, new, run)

    def _without_ours(self, text: str | None, receipt: Receipt) -> str | None:
        if receipt.is_complete and receipt.after == digest(text):
            return receipt.before
        return text and (self.remove(text, receipt) or None)

    def _action(
        self, project: Project, verb: str, old: str | None, new: str | None, run: Callable[[], None]
    ) -> Action:
        name = project.show(self.path)
        return Action(f"{verb} {name}", unified_diff(old or "", new or "", name), run)

    @property
    def _place(self) -> str:
        return str(real(self.path))


def whole_file_step(path: Path, content: str, is_ours: Callable[[str, Receipt], bool]) -> FileStep:
    """Return a step that writes a whole file. One that fails `is_ours` stays the user's."""

    def remove(text: str, receipt: Receipt) -> str:
        return (receipt.before or "") if is_ours(text, receipt) else text

    return FileStep(path, lambda _: content, remove)


def plugin_step(path: Path, content: str) -> FileStep:
    """Return a `whole_file_step` for a file that says in a comment who wrote it."""
    return whole_file_step(path, content, lambda text, _: "Written by `gemmamem install " in text)


def lines_step(path: Path, lines: MarkedLines) -> FileStep:
    """Return a step that keeps our `lines` in a file of the user's."""
    return FileStep(path, lines.add, lambda text, _: lines.remove(text))
