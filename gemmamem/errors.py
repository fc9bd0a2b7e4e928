"""The errors that gemmamem raises. Each message is complete and fit to show a user."""


class GemmamemError(Exception):
    """Base class of every error that gemmamem raises on purpose."""


class RefusedError(GemmamemError):
    """The request breaks a rule or a limit. Nothing was changed."""


class NotFoundError(GemmamemError):
    """No memory or file matches. Nothing was changed."""


class AmbiguousError(RefusedError):
    """An id matches several memories, which the message lists. Nothing was changed."""


class CredentialError(RefusedError):
    """The fact holds what looks like a credential. The message does not repeat it."""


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

    @classmethod
    def of(cls, error: OSError) -> "FileError":
        return cls(error.filename or "A file", f"cannot be used: {error.strerror or error}.")

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''} {self.cause}"
