"""The Memories screen: the list, with its search and filters."""

from collections import Counter
from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from gemmamem.model.core import Memory
from gemmamem.page.rendering import SCOPES, Paged
from gemmamem.page.visits import Visiting, key_of

router = APIRouter()
_PAGE_SIZE, _MOST_CATEGORIES = 50, 100


class View(BaseModel):
    """The search, the filters and the page number, from the address."""

    q: str = ""
    scope: str = ""
    category: str = ""
    source: str = ""
    archived: bool = False
    page: int = 1

    def shows(self, memory: Memory) -> bool:
        """Tell whether the filters let `memory` through. A search includes the archives."""
        return (
            (memory.archived == self.archived or (memory.archived and bool(self.q.strip())))
            and self.scope in ("", memory.scope)
            and self.category in ("", memory.category)
            and self.source in ("", memory.source)
        )


@router.get("/")
def screen(visit: Visiting, view: Annotated[View, Query()]) -> Response:
    everything, searching = visit.inventory.memories, bool(view.q.strip())
    found = list(filter(view.shows, everything))
    if searching:
        found = visit.space.search(visit.inventory, found, view.q, visit.user)
    page = Paged(found, view.page, _PAGE_SIZE)
    rows = zip(page.members, visit.refs(page.members), strict=True)
    groups = groupby(rows, lambda row: None if searching else row[0].file)
    categories = Counter(memory.category for memory in everything if memory.category)
    offered = {name for name, _ in categories.most_common(_MOST_CATEGORIES)} | {view.category}
    archived = sum(memory.archived for memory in everything)
    return visit.show(
        "memories.html",
        version=visit.inventory.version,
        scopes=SCOPES,
        view=view,
        query=view.model_dump(exclude={"page"}),
        searching=searching,
        page=page,
        groups=[(key_of(file), list(members)) for file, members in groups],
        commit_of=visit.space.commits() if visit.is_owner else lambda _: None,
        authors=visit.space.authors() if visit.has_history else {},
        categories=sorted(filter(None, offered)),
        active=len(everything) - archived,
        archived=archived,
    )


@router.get("/version")
def version(visit: Visiting) -> Response:
    return Response(visit.version(), media_type="text/plain")
