"""Long lists, a page at a time."""

from collections.abc import Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Paged(Generic[T]):
    """A number past either end gives the nearest page, since a list can shrink while in view."""

    def __init__(self, members: Sequence[T], number: int, size: int) -> None:
        self.total = len(members)
        self.last = max(1, -(-self.total // size))
        self.number = min(max(number, 1), self.last)
        self.members = members[(self.number - 1) * size : self.number * size]
