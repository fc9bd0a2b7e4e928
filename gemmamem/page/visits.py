"""The workspace and the user of one request, and the keys by which a browser names things.

A browser names projects, files and memories by keys, and never by a path.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request, Response

from gemmamem.errors import MemoryWarning, NotFoundError, RefusedError
from gemmamem.model.core import Memory
from gemmamem.page.problems import CHANGED
from gemmamem.page.rendering import SCOPES, render
from gemmamem.workspace import FrontEndWorkspace

if TYPE_CHECKING:
    from gemmamem.memories.overview import Inventory

_MORE = 200
_SINGLE_FILES = {scope: label for scope, label in SCOPES.items() if scope != "directory"}


def key_of(*parts: object) -> str:
    """Return a short digest that stands for `parts` in addresses and forms."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def content_key(memory: Memory) -> str:
    """Return a key that changes with the memory's file, text or labels, but not with its line."""
    return key_of(*(value for name, value in vars(memory).items() if name != "line"))


class Visit:
    """What one request may reach: the owner's files, or else the store of one `user`."""

    def __init__(self, folder: Path, user: str | None = None, key: str = "") -> None:
        """`key` is the `at` in the page's addresses; by default, that of the project."""
        self.user, self._warnings = user, dict[str, None]()
        #: What warnings call a file of our own making, such as the copy of an upload.
        self.aliases: dict[str, str] = {}
        #: The numbers of the changes that this request has made, and that history can undo.
        self.changes: list[int] = []
        #: How often the person has asked for more of each list that is cut short.
        self.opened = Counter[str]()
        self.space = FrontEndWorkspace(
            folder, on_warning=self._warn, actor="page", on_change=self.changes.append
        )
        self.project = self.space.project()
        self.key = key or key_of(self.project.root)
        self.is_owner = user is None

    def _warn(self, message: str) -> None:
        if isinstance(message, MemoryWarning):
            self._warnings[f"It {message.cause}"] = None
        elif self.user is None:  # Any other may name the server's files.
            for path, alias in self.aliases.items():
                message = message.replace(path, alias)
            self._warnings[message] = None

    @property
    def warnings(self) -> list[str]:
        return list(self._warnings)

    @property
    def has_history(self) -> bool:
        return self.is_owner and bool(self.project.settings.history_days)

    @cached_property
    def inventory(self) -> "Inventory":
        return self.space.inventory(self.user)

    def afresh(self) -> "Visit":
        """Return a visit that sees the files as they are now, and has had no warning."""
        return Visit(self.space.path, self.user, self.key)

    def version(self) -> str:
        """Return a text that changes when the memories do, so an open page knows to reload."""
        return self.space.version(self.user)

    def url(self, path: str, **query: object) -> str:
        """Return the address of a screen. It is relative, to work below any path of a proxy."""
        given = {name: value for name, value in query.items() if value}
        return f"{path}?{urlencode({'at': self.key} | given)}"

    def show(self, template: str, **values: Any) -> Response:
        return render(template, visit=self, **values)

    def most(self, name: str, at_first: int) -> int:
        """Return how many members of the list `name` to show."""
        return at_first + _MORE * self.opened[name]

    def name(self, file: Path | None) -> str:
        return self.project.show(file) if file and self.is_owner else ""

    def refs(self, memories: Sequence[Memory]) -> list[str]:
        """Return a reference for each memory as it is now, or "" for one that is gone."""
        refs = {memory: ref for ref, memory in self._by_ref({m.id for m in memories}).items()}
        return [refs.get(memory, "") for memory in memories]

    def standing(self, refs: Iterable[str]) -> dict[str, Memory]:
        """Return those of the memories that the browser named which are still as it saw them."""
        wanted = list(refs)
        found = self._by_ref({ref.partition("-")[0] for ref in wanted})
        return {ref: found[ref] for ref in wanted if ref in found}

    def chosen(self, refs: Sequence[str]) -> list[Memory]:
        """Like `standing`, but refuse them all if one has changed."""
        if not refs:
            raise RefusedError("Select a memory first.")
        found = self.standing(refs)
        if found.keys() != set(refs):
            raise NotFoundError(CHANGED)
        return list(found.values())

    def _by_ref(self, ids: set[str]) -> dict[str, Memory]:
        """Equal copies are "1 of 2" and "2 of 2", so a repeated request cannot take the other."""
        copies: dict[str, list[Memory]] = {}
        for memory in (memory for memory in self.inventory.memories if memory.id in ids):
            copies.setdefault(content_key(memory), []).append(memory)
        return {
            f"{memory.id}-{key}-{number}-{len(equal)}": memory
            for key, equal in copies.items()
            for number, memory in enumerate(equal, 1)
        }

    def where(self, memory: Memory) -> dict[str, Any]:
        """Return the arguments that single out this copy."""
        in_ = f"{memory.file}:{memory.line}" if memory.file else None
        return {"in_": in_, "user": self.user}

    @cached_property
    def _files(self) -> dict[str, Path]:
        sources = self.inventory.sources
        return {
            key_of(source.path): source.path for source in sources if os.path.isfile(source.path)
        }

    def places(self) -> dict[str, str]:
        """Return the key and the label of each place that a memory can go to."""
        folders = (s.path for s in self.inventory.sources if s.scope == "directory")
        return _SINGLE_FILES | {key_of(path): self.name(path) for path in folders if path.is_file()}

    def place_of(self, memory: Memory) -> str:
        """Return the one of `places` that has `memory`, or whose archive has it."""
        if memory.scope in _SINGLE_FILES:
            return memory.scope
        homes = (s.path for s in self.inventory.sources if memory.file in (s.path, s.archive))
        return key_of(next(homes, None))

    @property
    def default_place(self) -> str:
        scope = self.project.settings.default_scope
        if scope != "nearest":
            return scope
        way = self.project.folders_from_root()
        near = [s for s in self.inventory.sources if s.scope == "directory" and s.folder in way]
        return key_of(near[-1].path) if near else "project"

    def route(self, place: str) -> dict[str, Any]:
        """Return the routing arguments for a place. A user has only their own store."""
        if not self.is_owner:
            return {"user": self.user}
        if not place:
            return {}
        if place in _SINGLE_FILES:
            return {"scope": place}
        if place not in self._files:
            raise RefusedError(
                "That is not one of this project's memory files. Choose another place.",
                field="place",
            )
        return {"target": self._files[place]}


def _visit(request: Request) -> Visit:
    visit: Visit = request.app.state.authenticator.visit(request)
    visit.opened.update(request.query_params.getlist("more"))
    return visit


Visiting = Annotated[Visit, Depends(_visit)]
