"""The user's `~/.gemini`, and gemmamem's own folder in it."""

import os
from pathlib import Path
from typing import NamedTuple

from gemmamem.errors import FileError


class Home(NamedTuple):
    path: Path

    @classmethod
    def find(cls) -> "Home":
        return cls(Path(os.path.abspath(os.environ.get("GEMINI_CLI_HOME") or Path.home())))

    @property
    def gemini(self) -> Path:
        return self.path / ".gemini"

    @property
    def data(self) -> Path:
        return self.gemini / "gemmamem"

    @property
    def history(self) -> Path:
        return self.data / "history"

    @property
    def imports(self) -> Path:
        return self.data / "imports"

    @property
    def cache(self) -> Path:
        return self.data / "cache"

    def prepare_data(self) -> None:
        """Create our folder, closed to other users and hidden from a dotfiles repository."""
        ignore = self.data / ".gitignore"
        try:
            if not ignore.exists() or not ignore.stat().st_size:
                self.data.mkdir(parents=True, exist_ok=True)
                self.data.chmod(0o700)
                ignore.write_text("*\n", encoding="utf-8")
        except OSError as error:
            raise FileError(self.data, f"cannot be written to: {error.strerror}.") from error
