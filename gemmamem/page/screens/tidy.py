"""The Tidy screen: proposals, doubted memories, and automatic memories to review."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from gemmamem.errors import NotFoundError
from gemmamem.markdown.entry import memory_key
from gemmamem.model.core import Memory
from gemmamem.model.reports import Doubt, Proposal
from gemmamem.page import notices
from gemmamem.page.actions import Text, Texts, Undo, notice, require_history
from gemmamem.page.problems import CHANGED
from gemmamem.page.rendering import marked
from gemmamem.page.visits import Visit, Visiting, content_key, key_of

router = APIRouter()


@router.get("/tidy")
def screen(visit: Visiting) -> Response:
    return visit.show(
        "tidy.html",
        version=visit.inventory.version,
        proposals=visit.space.tidy(),
        doubts=visit.space.doubts(all=True),
        automatic=visit.space.review(all=True),
        key=_proposal_key,
        marked=marked,
    )


@router.post("/proposal")
def answer(
    visit: Visiting, key: Text, decision: Annotated[Literal["apply", "swap", "keep"], Form()]
) -> Response:
    proposal = next((p for p in visit.space.tidy() if _proposal_key(p) == key), None)
    if proposal is None:
        raise NotFoundError(CHANGED)
    if decision != "keep":
        result = visit.space.tidy_apply([proposal], swap=decision == "swap")
        leaving = proposal.memories[-1 if decision == "swap" else 0]
        return notice(visit, notices.tidied(visit, result, leaving))
    visit.space.tidy_keep(*map(memory_key, proposal.memories))
    if proposal.kind == "expired":
        return notice(visit, "Kept. It no longer has a last day.")
    undo = Undo("propose-again", {"kind": [proposal.kind], "id": [m.id for m in proposal.memories]})
    return notice(visit, "Kept. This will not be proposed again.", undo)


@router.post("/propose-again")
def propose_again(visit: Visiting, kind: Text, id: Texts) -> Response:
    visit.space.propose_again(kind, id)
    return notice(visit, "Undone: it will be proposed again.")


@router.post("/settle")
def settle(
    visit: Visiting, ref: Text, decision: Annotated[Literal["keep", "remove"], Form()]
) -> Response:
    [memory] = visit.chosen([ref])
    if decision == "remove":
        return _remove(visit, memory, visit.space.settle)
    doubts = [doubt for doubt in visit.space.doubts(all=True) if doubt.memory == memory]
    newer = [doubt.newer.id if doubt.newer else "none" for doubt in doubts]
    visit.space.settle(memory_key(memory), decision, **visit.where(memory))
    return notice(visit, "Kept.", Undo("doubt-again", {"ref": [ref], "newer": newer}))


@router.post("/doubt-again")
def doubt_again(visit: Visiting, ref: Text, newer: Texts) -> Response:
    [memory] = visit.chosen([ref])
    by_id = {other.id: other for other in visit.inventory.memories} | {"none": None}
    visit.space.doubt_again([Doubt(memory=memory, newer=by_id[id]) for id in newer if id in by_id])
    return notice(visit, "Undone: it awaits your decision again.")


@router.post("/review")
def review(
    visit: Visiting, ref: Text, decision: Annotated[Literal["keep", "move", "remove"], Form()]
) -> Response:
    [memory] = visit.chosen([ref])
    if decision == "remove":
        return _remove(visit, memory, visit.space.decide)
    visit.space.decide(memory_key(memory), decision, **visit.where(memory))
    return notice(visit, "Kept." if decision == "keep" else "Kept, in the team's file.")


def _proposal_key(proposal: Proposal) -> str:
    return key_of(proposal.kind, *map(content_key, proposal.memories))


def _remove(visit: Visit, memory: Memory, call: Callable[..., None]) -> Response:
    require_history(visit)
    call(memory_key(memory), "remove", **visit.where(memory))
    return notice(visit, notices.removed(visit, [memory]))
