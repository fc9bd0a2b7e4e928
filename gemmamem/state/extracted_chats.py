"""Which turns of which chats have been extracted. It holds hashes, and no text.

This is no cache: without it, a deleted memory could be extracted again.
"""

import json
from abc import ABC, abstractmethod
from pathlib import Path

from gemmamem.disk import writing
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError

#: For each turn's hash, the number of memories that it gave.
TurnCounts = dict[str, int]


class ExtractedChats(ABC):
    """The caller of `write` holds a lock that covers the chat."""

    @abstractmethod
    def read(self, chat: str) -> TurnCounts: ...

    @abstractmethod
    def write(self, chat: str, turns: TurnCounts) -> None: ...

    @abstractmethod
    def erase(self) -> None: ...


class ExtractedChatFiles(ExtractedChats):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def folder(self, chat: str) -> Path:
        return self._folder / chat

    def read(self, chat: str) -> TurnCounts:
        path = self.folder(chat) / "turns.json"
        try:
            turns = json.loads(read_bytes(path) or b'{"turns": {}}')["turns"]
            return {str(turn): int(saved) for turn, saved in turns.items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise FileError(path, "is damaged. Delete it to have the chat read again.") from None

    def write(self, chat: str, turns: TurnCounts) -> None:
        path = self.folder(chat) / "turns.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        writing.sweep(path.parent)
        new = json.dumps({"format": 1, "turns": turns}).encode()
        writing.overwrite(path, new)

    def erase(self) -> None:
        from shutil import rmtree

        if self._folder.exists():
            rmtree(self._folder)
