"""Collects the files that an erasure could not clear, so that it can go on to the others."""

from collections.abc import Iterator
from contextlib import contextmanager

from gemmamem.disk.open_files import InUseError
from gemmamem.errors import FileError

REMOVE_IT = "Remove that file"


class EraseFailures:
    def __init__(self) -> None:
        self._causes: dict[str, str] = {}

    @contextmanager
    def collect(self, advice: str, *, any_failure: bool = False) -> Iterator[None]:
        """Record the block's failure and go on, if its file is in use. Other failures are raised.

        With `any_failure`, every file error is recorded. `advice` tells the user what to do.
        """
        try:
            yield
        except (FileError, OSError) as error:
            if not any_failure and not isinstance(error, InUseError):
                raise
            failure = FileError.of(error)
            self.note(failure.file, f"{failure.cause} {advice} once that is over.")

    def note(self, file: object, cause: str) -> None:
        """Record a file that is known to still hold the text."""
        self._causes[str(file)] = f"still holds the text: it {cause}"

    def suspect(self, file: object, reason: str) -> None:
        """Record a file that was not cleared, and may or may not hold the text."""
        self._causes[str(file)] = f"may still hold the text: {reason}"

    def __contains__(self, file: object) -> bool:
        return str(file) in self._causes

    def report(self) -> None:
        """Raise one error that names every file."""
        if self._causes:
            (file, cause), *others = self._causes.items()
            lines = [cause, *map(" ".join, others), "The rest of the change is made."]
            raise FileError(file, "\n".join(lines))
