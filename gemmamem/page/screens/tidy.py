"""The Tidy screen: proposals, doubted memories, and automatic memories to review."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from gemmamem.errors import NotFoundError
from gemmamem.markdown.entry import memory_key
from gemmamem.model.reports import Proposal
from gemmamem.page.actions import Text, carry_out, require_history
from gemmamem.page.rendering import marked
from gemmamem.page.visits import CHANGED, Visit, Visiting, content_key, key_of
from gemmamem.phrases import count

router = APIRouter()
_MOST_SHOWN = 30
_NOTICES = {"keep": "Kept.", "move": "Moved to the team's file.", "remove": "Removed."}


@router.get("/tidy")
def screen(visit: Visiting) -> Response:
    return visit.show(
        "tidy.html",
        version=visit.inventory.version,
        proposals=visit.space.tidy(),
        doubts=visit.space.doubts(all=True),
        automatic=visit.space.review(all=True),
        most=_MOST_SHOWN,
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

    def action() -> str:
        if decision == "keep":
            visit.space.tidy_keep(*map(memory_key, proposal.memories))
            return "Kept. This will not be proposed again."
        tokens = visit.space.tidy_apply([proposal], swap=decision == "swap").tokens
        return f"Done. Each request saves about {count(tokens, 'token')}." if tokens else "Done."

    return carry_out(visit, action)


@router.post("/settle")
def settle(
    visit: Visiting, ref: Text, decision: Annotated[Literal["keep", "remove"], Form()]
) -> Response:
    return _decide(visit, ref, decision, visit.space.settle)


@router.post("/review")
def review(
    visit: Visiting, ref: Text, decision: Annotated[Literal["keep", "move", "remove"], Form()]
) -> Response:
    return _decide(visit, ref, decision, visit.space.decide)


def _proposal_key(proposal: Proposal) -> str:
    return key_of(proposal.kind, *map(content_key, proposal.memories))


def _decide(visit: Visit, ref: str, decision: str, call: Callable[..., None]) -> Response:
    [memory] = visit.chosen([ref])
    if decision == "remove":
        require_history(visit)

    def action() -> str:
        call(memory_key(memory), decision, **visit.where(memory))
        return _NOTICES[decision]

    return carry_out(visit, action)
