"""Which turns of which chats have been extracted. It holds hashes, and no text.

This is no cache: without it, a deleted memory could be extracted again.
"""

from abc import ABC, abstractmethod
from pathlib import Path

from gemmamem.disk import json_state, writing

#: For each turn's hash, the number of memories that it gave.
TurnCounts = dict[str, int]


class ExtractedChats(ABC):
    """The record of extracted turns. The caller of `write` holds a lock that covers the chat."""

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
        turns = json_state.read(
            self.folder(chat) / "turns.json",
            lambda data: {str(turn): int(saved) for turn, saved in data["turns"].items()},
            advice="Delete it to have the chat read again.",
            may_be_empty=True,
        )
        return turns or {}

    def write(self, chat: str, turns: TurnCounts) -> None:
        path = self.folder(chat) / "turns.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        writing.remove_temporary_file(path.parent)
        json_state.write(path, {"format": 1, "turns": turns})

    def erase(self) -> None:
        from shutil import rmtree

        if self._folder.exists():
            rmtree(self._folder)
