"""Carries out what a person asked for, and tells them of it, with the way back."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from fastapi import Response

from gemmamem.errors import GemmamemError
from gemmamem.page.problems import worded
from gemmamem.page.visits import ACTOR, Visit

_ONE_AT_A_TIME = threading.Lock()  # Or one tab's Undo could take in another tab's change.


def carry_out(visit: Visit, action: Callable[[], str], **more: Any) -> Response:
    """`action` returns the sentence that says what it did."""
    with _ONE_AT_A_TIME if visit.has_history else nullcontext():
        before = _newest(visit)
        try:
            said = action()
        except GemmamemError as error:
            if not _undoable(visit, before):
                raise
            said = f"Only a part was done. {worded(error)}"
        return visit.show("notice.html", said=said, changes=_undoable(visit, before), **more)


def _newest(visit: Visit) -> int:
    newest = visit.space.history(limit=1) if visit.has_history else []
    return newest[0].change if newest else 0


def _undoable(visit: Visit, before: int) -> list[int]:
    if (made := _newest(visit) - before) <= 0:
        return []
    changes = visit.space.history(limit=made)
    return [c.change for c in changes if c.change > before and c.actor == ACTOR and not c.erased]
