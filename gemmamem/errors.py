"""The errors that gemmamem raises.

A message says what is wrong. Where the fix is a flag, a tool's argument or a field, the error
only names its `remedy`, and each front end words that for its own users.
"""

from collections.abc import Sequence
from typing import Any, Literal, Self

Remedy = Literal[
    "allow-secret",
    "one-destination",
    "folder-to-create",
    "no-target",
    "one-to-clear",
    "name-user",
    "pick-file",
    "pick-change",
    "drop-this",
    "delete-instead",
    "whole-startup",
    "refresh",
    "snapshot",
    "snapshot-staged",
    "set-up-snapshot",
    "send-loss",
    "squash",
]


class RemediedWarning(str):
    """The text of a warning that names a `remedy`, as an error may."""

    remedy: Remedy

    def naming(self, remedy: Remedy) -> Self:
        self.remedy = remedy
        return self


class MemoryWarning(str):
    """The text of a warning about one memory. Its `cause` names no id and no file."""

    cause: str

    @classmethod
    def about(cls, id: str, cause: str) -> Self:
        warning = cls(f"{id} {cause}")
        warning.cause = cause
        return warning


class GemmamemError(Exception):
    """Base class of every error that gemmamem raises on purpose."""

    def __init__(self, *arguments: object, remedy: Remedy | None = None, **facts: Any) -> None:
        super().__init__(*arguments)
        self.remedy, self.facts = remedy, facts

    def framed(self, before: str, after: str) -> Self:
        """Return this error, with more words around its message."""
        self.args = (f"{before}{self}{after}",)
        return self


class RefusedError(GemmamemError):
    """The request breaks a rule or a limit. Nothing was changed."""


class NotFoundError(GemmamemError):
    """No memory or file matches. Nothing was changed."""


class AmbiguousError(RefusedError):
    """An id matches several memories, which the message lists. Nothing was changed."""


class StaleError(GemmamemError):
    """A generated document no longer matches its sources."""


class ModelError(GemmamemError):
    """The model failed or answered nonsense. Nothing was saved, and a later try may work."""


class UnavailableError(GemmamemError):
    """The database or another service cannot be reached. A later try may work."""


class SettingsError(GemmamemError):
    """A setting is invalid, or an optional package is missing."""


class FileError(GemmamemError):
    """A file cannot be read, or cannot be written safely. It is as it was."""

    def __init__(self, file: object, cause: str, line: int | None = None) -> None:
        super().__init__(file, cause, line)
        self.file, self.cause, self.line = str(file), cause, line
        self.written: Sequence[str] = ()  # The files that the same change had written by then.

    @classmethod
    def of(cls, error: "OSError | FileError") -> "FileError":
        if isinstance(error, FileError):
            return error
        return cls(error.filename or "A file", f"cannot be used: {error.strerror or error}.")

    def __str__(self) -> str:
        said = f"{self.file}{f':{self.line}' if self.line else ''} {self.cause}"
        if self.written:
            said += f" By then {' and '.join(self.written)} had been written; nothing is lost."
        return said
