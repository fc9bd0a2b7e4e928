"""The fields that several screens' forms have, and what a removal must come with."""

from typing import Annotated

from fastapi import Form

from gemmamem.errors import RefusedError
from gemmamem.page.visits import Visit

Text = Annotated[str, Form()]
Sure = Annotated[bool, Form()]


def insist(sure: bool) -> None:
    if not sure:
        raise RefusedError("This cannot be undone, so it has to be confirmed.")


def insist_on_history(visit: Visit) -> None:
    """Without history a removal is for good, and nothing is deleted for good unasked."""
    if not visit.has_history:
        raise RefusedError("History is off, so only Delete takes a memory out.")
