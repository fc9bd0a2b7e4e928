"""What an integration is made of: steps that can be shown, done and undone."""

import hashlib
import json
import os
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from gemmamem.disk import writing
from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_text
from gemmamem.places.project import Project
from gemmamem.text.diffs import unified_diff
from gemmamem.text.lines import line_ending, missing_ending, split_lines


class Options(NamedTuple):
    snapshots: tuple[str, ...] = ()
    allow: bool = False
    extract: bool = False


class Action(NamedTuple):
    summary: str
    diff: str
    run: Callable[[], object]


class Step(Protocol):
    """Each method returns None where there is nothing to do."""

    def install(self, project: Project) -> Action | None: ...

    def uninstall(self, project: Project) -> Action | None: ...


def program() -> list[str]:
    """Return a command that starts this gemmamem, whatever the PATH and the current folder."""
    script = Path(sysconfig.get_path("scripts"), "gemmamem" + sysconfig.get_config_var("EXE"))
    for path in (Path(sys.argv[0]).absolute(), script):
        if path.stem == "gemmamem" and path.is_file():
            return [str(path)]
    return [sys.executable, "-P", "-m", "gemmamem"]


def quoted_words(words: list[str]) -> list[str]:
    """Return string literals that JSON, TOML, Lua and Emacs Lisp all read alike."""
    return [json.dumps(word, ensure_ascii=False) for word in words]


class FileStep(NamedTuple):
    """Changes a text file. To `add` and `remove`, '' stands for a file that does not exist.

    A receipt keeps the text from before, so a file that nobody has touched since comes back
    byte for byte. Only otherwise does `remove` have to pick our part out.
    """

    path: Path
    add: Callable[[str], str]
    remove: Callable[[str], str]
    executable: bool = False
    private: bool = False  # If we create it, only the user may read it.

    def install(self, project: Project) -> Action | None:
        old = read_text(self.path, project.show(self.path))
        new = self.add(old or "")
        if new == (old or ""):
            return None
        writing.check_writable(real(self.path), project.show(self.path))

        def run() -> None:
            receipt = self._receipt(project)
            if receipt.get("after") != _digest(old):
                made = [str(folder) for folder in self.path.parents if not folder.exists()]
                ours_already = old is not None and self.remove(old) != old
                receipt = {"folders": receipt.get("folders", made)}
                receipt |= {} if ours_already else {"before": old}
            project.home.prepare_data()
            text = json.dumps(receipt | {"after": _digest(new)})
            writing.rewrite(self._receipt_path(project), lambda _: text, "", writing.PRIVATE)
            mode = writing.PRIVATE if self.private else writing.SHARED
            if self.executable:
                mode = 0o777
            writing.rewrite(self.path, self.add, project.show(self.path), mode)

        return self._action(project, "Wrote" if old is None else "Changed", old, new, run)

    def uninstall(self, project: Project) -> Action | None:
        old = read_text(self.path, project.show(self.path))
        if old is None:
            return None
        receipt = self._receipt(project)
        untouched = receipt.get("after") == _digest(old) and "before" in receipt
        new = receipt["before"] if untouched else self.remove(old) or None
        if (new or "") == old:
            return None
        assert new is None or isinstance(new, str)

        def run() -> None:
            if new is None:
                self.path.unlink()
            else:
                edit = self.remove
                writing.rewrite(self.path, lambda now: new if now == old else edit(now), self.path)
            path = self._receipt_path(project)
            path.unlink(missing_ok=True)
            folders = receipt.get("folders")
            for folder in [*(folders if isinstance(folders, list) else []), path.parent]:
                with suppress(OSError):
                    os.rmdir(folder)

        return self._action(project, "Removed" if new is None else "Restored", old, new, run)

    def _action(
        self, project: Project, verb: str, old: str | None, new: str | None, run: Callable[[], None]
    ) -> Action:
        name = project.show(self.path)
        return Action(f"{verb} {name}", unified_diff(old or "", new or "", name), run)

    def _receipt_path(self, project: Project) -> Path:
        return project.home.data / "receipts" / f"{_digest(str(real(self.path)))[:16]}.json"

    def _receipt(self, project: Project) -> dict[str, object]:
        with suppress(ValueError):
            return dict(json.loads(read_text(self._receipt_path(project)) or ""))
        return {}


def _digest(text: str | None) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()


def own_file(path: Path, content: str) -> FileStep:
    """A file that is wholly ours."""
    return FileStep(path, lambda _: content, lambda _: "")


class Lines(NamedTuple):
    """Our lines in a file of the user's, between two comments."""

    comment: str
    content: str

    def add(self, text: str, at: int | None = None) -> str:
        """Update our lines, or else put them before line `at`, by default at the end."""
        lines = split_lines(text)
        ending = line_ending(lines)
        begin = f"{self.comment} gemmamem:begin (`gemmamem uninstall` removes these lines)"
        block = f"{begin}\n{self.content}{self.comment} gemmamem:end\n".replace("\n", ending)
        spot = len(lines) if at is None else at
        span = self._find(lines) or range(spot, spot)
        if span.start > 0:
            block = missing_ending(lines[span.start - 1], ending) + block
        lines[span.start : span.stop] = [block]
        return "".join(lines)

    def remove(self, text: str) -> str:
        lines = split_lines(text)
        span = self._find(lines)
        return "".join(lines[: span.start] + lines[span.stop :])

    def _find(self, lines: list[str]) -> range:
        """A marker that has lost its partner claims no line, since those may be the user's."""
        start = None
        for number, line in enumerate(lines):
            if line.startswith(f"{self.comment} gemmamem:begin"):
                start = number
            elif start is not None and line.startswith(f"{self.comment} gemmamem:end"):
                return range(start, number + 1)
        return range(0)

    def step(self, path: Path) -> FileStep:
        return FileStep(path, self.add, self.remove)
