"""The block of memories that is ready to put in a prompt."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import groupby

from gemmamem.memory import Memory
from gemmamem.model import MemoryContext
from gemmamem.text.entries import effective_dates
from gemmamem.text.escapes import escape
from gemmamem.text.tokens import estimate_tokens
from gemmamem.text.wording import RECALL_TITLE, count

NO_CATEGORY = "uncategorised"


def by_category(memories: Sequence[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda memory: (memory.category is None, memory.category))


def block(
    memories: Sequence[Memory], *, ranked: bool, budget: int | None = None, limit: int | None = None
) -> MemoryContext:
    """Keep what fits: if `ranked`, the first; otherwise pinned, then nearest, then newest.

    Unranked memories come in merge order, and go out by category.
    """
    order = list(memories) if ranked else _by_worth(memories)
    most = len(order) if limit is None else min(limit, len(order))

    def keeping(number: int) -> MemoryContext:
        kept = order[:number]
        if not ranked:
            chosen = set(map(id, kept))
            kept = by_category([memory for memory in memories if id(memory) in chosen])
        left_out = len(order) - number
        return MemoryContext(
            context=_text(kept, left_out, ranked), memories=kept, left_out=left_out
        )

    def too_long(number: int) -> bool:
        return budget is not None and estimate_tokens(keeping(number).context) > budget

    if budget is not None:  # A cheap upper bound first: count the texts without their layout.
        texts = [memory.text for memory in order[:most]]
        most = bisect_right(
            range(1, most + 1), budget, key=lambda n: estimate_tokens("".join(texts[:n]))
        )
    if not too_long(most):
        return keeping(most)
    return keeping(max(bisect_left(range(most), True, key=too_long) - 1, 0))


def _by_worth(memories: Sequence[Memory]) -> list[Memory]:
    worth = {}
    for nearness, (_, group) in enumerate(groupby(memories, lambda memory: memory.file)):
        members = list(group)
        dates = effective_dates([memory.created for memory in members])
        for position, (memory, date) in enumerate(zip(members, dates, strict=True)):
            worth[id(memory)] = (memory.pinned, nearness, date, position)
    return sorted(memories, key=lambda memory: worth[id(memory)], reverse=True)


def _text(memories: Sequence[Memory], left_out: int, ranked: bool) -> str:
    lines = [RECALL_TITLE]
    for category, group in groupby(memories, lambda m: "" if ranked else m.category or NO_CATEGORY):
        lines += ["", f"{category}:"] if category else [""]
        lines += [f"- {escape(m.text)}{f' ({m.created[:10]})' if m.created else ''}" for m in group]
    if left_out:
        lines += ["", f"({count(left_out, 'memory')} left out.)"]
    elif not memories:
        lines += ["", "(No memory matches.)" if ranked else "(No memories yet.)"]
    return "\n".join(lines) + "\n"
