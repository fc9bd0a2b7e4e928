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

from gemmamem.errors import NotFoundError, RefusedError
from gemmamem.model.core import Memory
from gemmamem.page.rendering import SCOPES, render
from gemmamem.workspace import FrontEndWorkspace

if TYPE_CHECKING:
    from gemmamem.memories.overview import Inventory

ACTOR = "page"
CHANGED = "That memory was changed or removed meanwhile, so nothing was done."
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
        self.space = FrontEndWorkspace(folder, on_warning=self._warn, actor=ACTOR)
        self.project = self.space.project()
        self.key = key or key_of(self.project.root)
        self.is_owner = user is None

    def _warn(self, message: str) -> None:
        for path, alias in self.aliases.items():
            message = message.replace(path, alias)
        if self.user is None:  # A warning may name the server's files.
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

    def version(self) -> str:
        """Return a text that changes when the memories do, so an open page knows to reload."""
        return self.space.version(self.user)

    def url(self, path: str, **query: object) -> str:
        """Return the address of a screen. It is relative, to work below any path of a proxy."""
        given = {name: value for name, value in query.items() if value}
        return f"{path}?{urlencode({'at': self.key} | given)}"

    def show(self, template: str, **values: Any) -> Response:
        return render(template, visit=self, **values)

    def name(self, file: Path | None) -> str:
        return self.project.show(file) if file and self.is_owner else ""

    def refs(self, memories: Sequence[Memory]) -> list[str]:
        """Return a reference for each memory as it is now. Equal copies in a file are numbered."""
        ids, seen, refs = {memory.id for memory in memories}, Counter[str](), {}
        for memory in (memory for memory in self.inventory.memories if memory.id in ids):
            seen[key := content_key(memory)] += 1
            refs[memory] = f"{memory.id}-{key}-{seen[key]}"
        return [refs.get(memory, "") for memory in memories]

    def chosen(self, refs: Iterable[str]) -> list[Memory]:
        """Return the memories that the browser named, if they are still as it saw them."""
        wanted = dict.fromkeys(refs)
        if not wanted:
            raise RefusedError("Select a memory first.")
        ids = {ref.partition("-")[0] for ref in wanted}
        candidates = [memory for memory in self.inventory.memories if memory.id in ids]
        found = dict(zip(self.refs(candidates), candidates, strict=True))
        if not wanted.keys() <= found.keys():
            raise NotFoundError(CHANGED)
        return [found[ref] for ref in wanted]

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
            raise RefusedError("That is not one of this project's memory files.", field="place")
        return {"target": self._files[place]}


def _visit(request: Request) -> Visit:
    visit: Visit = request.app.state.authenticator.visit(request)
    return visit


Visiting = Annotated[Visit, Depends(_visit)]
