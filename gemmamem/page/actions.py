"""Carries out what a form asks for, and tells the person the result and how to undo it."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Annotated, Any

from fastapi import Form, Response

from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.page.problems import with_advice
from gemmamem.page.visits import ACTOR, Visit

_ONE_AT_A_TIME = threading.Lock()  # Or one tab's Undo could reverse another tab's change.

Text = Annotated[str, Form()]
Sure = Annotated[bool, Form()]


def carry_out(visit: Visit, action: Callable[[], str], **more: Any) -> Response:
    """Run `action`, and show the sentence that it returns, with an Undo for its changes."""
    with _ONE_AT_A_TIME if visit.has_history else nullcontext():
        before = _newest_change(visit)
        try:
            said = action()
        except GemmamemError as error:
            if not _undoable_changes(visit, before):
                raise
            said = f"Only a part was done. {with_advice(error)}"
        return visit.show(
            "notice.html", said=said, changes=_undoable_changes(visit, before), **more
        )


def require_confirmation(sure: bool) -> None:
    """Refuse an action that cannot be undone, unless it was confirmed."""
    if not sure:
        raise RefusedError("This cannot be undone, so it has to be confirmed.")


def require_history(visit: Visit) -> None:
    """Refuse a removal while history is off, since it would be for good and unconfirmed."""
    if not visit.has_history:
        raise RefusedError("History is off, so only Delete takes a memory out.")


def _newest_change(visit: Visit) -> int:
    newest = visit.space.history(limit=1) if visit.has_history else []
    return newest[0].change if newest else 0


def _undoable_changes(visit: Visit, before: int) -> list[int]:
    """Return the numbers of the page's own changes since the change `before`."""
    if (made := _newest_change(visit) - before) <= 0:
        return []
    changes = visit.space.history(limit=made)
    return [c.change for c in changes if c.change > before and c.actor == ACTOR and not c.erased]
