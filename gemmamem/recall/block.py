"""The block of memories that is ready to put in a prompt."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import groupby, repeat
from operator import attrgetter

from gemmamem.memory import Memory, MemoryContext
from gemmamem.text.entries import effective_dates
from gemmamem.text.escapes import escape
from gemmamem.text.tokens import estimate_tokens
from gemmamem.text.wording import RECALL_TITLE, count, full_text

NO_CATEGORY = "uncategorised"


def by_category(memories: Sequence[Memory]) -> list[Memory]:
    return sorted(memories, key=_category_order)


def _category_order(memory: Memory) -> tuple[bool, str | None]:
    return memory.category is None, memory.category


def block(
    memories: Sequence[Memory], *, ranked: bool, budget: int | None = None, limit: int | None = None
) -> MemoryContext:
    """Keep what fits: if `ranked`, the first; otherwise pinned, then nearest, then newest.

    Unranked memories come in merge order, and go out by category.
    """
    order = range(len(memories)) if ranked else _by_worth(memories)
    most = len(order) if limit is None else min(limit, len(order))
    line = cache(lambda position: _line(memories[position]))

    @cache
    def keeping(number: int) -> MemoryContext:
        kept = sorted(order[:number])
        if not ranked:
            kept.sort(key=lambda position: _category_order(memories[position]))
        lines = [(memories[position].category, line(position)) for position in kept]
        left_out = len(order) - number
        return MemoryContext(
            context=_text(lines, left_out, ranked),
            memories=[memories[position] for position in kept],
            left_out=left_out,
        )

    def too_long(number: int) -> bool:
        return budget is not None and estimate_tokens(keeping(number).context) > budget

    if budget is not None:  # A cheap upper bound first: count the texts without their layout.
        texts = [memories[position].text for position in order[:most]]
        most = bisect_right(
            range(1, most + 1), budget, key=lambda n: estimate_tokens("".join(texts[:n]))
        )
    if not too_long(most):
        return keeping(most)
    return keeping(max(bisect_left(range(most), True, key=too_long) - 1, 0))


def _by_worth(memories: Sequence[Memory]) -> list[int]:
    """Return their positions, the worthiest first."""
    worth: list[tuple[bool, int, str, int]] = []
    for nearness, (_, group) in enumerate(groupby(memories, attrgetter("file"))):
        members = list(group)
        dates = effective_dates([memory.created for memory in members])
        pinned = [memory.pinned for memory in members]
        worth += zip(pinned, repeat(nearness), dates, range(len(worth), len(memories)))
    return [position for _, _, _, position in sorted(worth, reverse=True)]


def _line(memory: Memory) -> str:
    date = f" ({memory.created[:10]})" if memory.created else ""
    return f"- {escape(full_text(memory))}{date}"


def _text(memories: Sequence[tuple[str | None, str]], left_out: int, ranked: bool) -> str:
    """Each memory is given as its category and its line."""
    lines = [RECALL_TITLE]
    for category, group in groupby(memories, lambda m: "" if ranked else m[0] or NO_CATEGORY):
        lines += ["", f"{category}:"] if category else [""]
        lines += [line for _, line in group]
    if left_out:
        lines += ["", f"({count(left_out, 'memory')} left out.)"]
    elif not memories:
        lines += ["", "(No memory matches.)" if ranked else "(No memories yet.)"]
    return "\n".join(lines) + "\n"
