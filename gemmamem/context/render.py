"""Renders loaded files as one Markdown document, and splits such a document into its parts.

Repeated and expired memories are left out, and so are the least valued ones past a token budget.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gemmamem.context.load import LoadedFile, Part
from gemmamem.credentials import REDACTED
from gemmamem.language.words import estimate_tokens
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import effective_dates, oldest_first
from gemmamem.markdown.escapes import as_code
from gemmamem.markdown.lines import is_blank, one_line
from gemmamem.markdown.parser import Block, outline
from gemmamem.markdown.stamps import Stamp, restamped_item
from gemmamem.project.files import Source
from gemmamem.project.project import short_name

#: A memory, as the number of its part and its position there.
Position = tuple[int, int]
Section = Callable[[Part, Path, Collection[int]], str]
_LABEL_LEVEL = 2
_MAY_OPEN = re.compile(" *[`~<]")


class PartKey(NamedTuple):
    """Sorts the parts of a snapshot into merge order."""

    is_directory: bool
    folders: tuple[str, ...]
    path: str


class Fitted(NamedTuple):
    text: str
    left_out: list[Position]


def section(part: Part, root: Path, dropped: Collection[int], *, last_days: bool = False) -> str:
    """Return the part below its label, less the memories at the `dropped` positions."""
    lines = _file_lines(part.loaded, _LABEL_LEVEL, dropped, last_days)
    return "\n".join([label(part.source, root), "", *lines, ""]) if lines else ""


def snapshot_section(part: Part, root: Path, dropped: Collection[int]) -> str:
    """Return the part's section, with the last day noted on each memory that expires.

    A snapshot is not rewritten when a memory expires, so the agent must see the date.
    """
    return section(part, root, dropped, last_days=True)


def render(
    parts: Sequence[Part], root: Path, dropped: Iterable[Position] = (), section: Section = section
) -> str:
    """Return one labelled section for each part that has text, less the `dropped` memories."""
    skipped: dict[int, set[int]] = {}
    for number, position in dropped:
        skipped.setdefault(number, set()).add(position)
    sections = (section(part, root, skipped.get(number, ())) for number, part in enumerate(parts))
    return "\n".join(filter(None, sections))


def fit(
    parts: Sequence[Part],
    root: Path,
    budget: int | None = None,
    today: str = "",
    section: Section = section,
) -> Fitted:
    """Render the parts, dropping as few memories as it takes to fit the budget.

    Rules and pinned memories stay, even over the budget. What has expired by `today` is always
    dropped. A snapshot passes no date, so that it does not change from day to day.
    """
    gone = expired(parts, today)
    repeated = repeats(parts, gone)
    if budget is None:
        return Fitted(render(parts, root, [*gone, *repeated], section), [])
    order = [place for place in _drop_order(parts, repeated) if place not in gone]

    def without(count: int) -> str:
        return render(parts, root, [*gone, *repeated, *order[:count]], section)

    count = bisect_left(
        range(len(order)), True, key=lambda n: estimate_tokens(without(n)) <= budget
    )
    return Fitted(without(count), order[:count])


def expired(parts: Sequence[Part], today: str) -> set[Position]:
    return {
        (number, position)
        for number, part in enumerate(parts)
        for position, day in part.loaded.summary.last_days.items()
        if today and Stamp(until=day).has_expired(today)
    }


def by_worth(parts: Sequence[Part], repeated: dict[Position, Position]) -> list[Position]:
    """Return the memories that repeat no other, in the order in which they get room.

    Pinned ones go first, and those with a `when` last, since they come at their moment anyway.
    Within each kind, every file in turn gives its newest, so that none is shut out.
    """
    ranked = []
    for number, part in enumerate(parts):
        stamps = [entry.stamp for entry in part.loaded.document.entries]
        dates = effective_dates([stamp.created for stamp in stamps])
        turns: Counter[int] = Counter()
        for position in sorted(range(len(stamps)), key=dates.__getitem__)[::-1]:
            kind = 0 if stamps[position].pinned else 2 if stamps[position].when else 1
            turns[kind] += 1
            ranked.append((kind, turns[kind], -number, position))
    places = ((-nearness, position) for _, _, nearness, position in sorted(ranked))
    return list(dict.fromkeys(repeated.get(place, place) for place in places))


def repeats(parts: Sequence[Part], absent: Collection[Position] = ()) -> dict[Position, Position]:
    """Map each memory that repeats one in a file above it to the first such copy."""
    holders: dict[str, list[Position]] = {}
    found = {}
    shared = _shared_keys(parts)
    for number, part in enumerate(parts):
        keys = part.loaded.summary.keys
        if shared.isdisjoint(keys):
            continue
        for position, key in enumerate(keys):
            if key not in shared or (number, position) in absent:
                continue
            earlier = holders.setdefault(key, [])
            for place in earlier:
                if place[0] != number and covers(parts[place[0]].source, part.source):
                    found[number, position] = place
                    break
            else:
                if not earlier or earlier[-1][0] != number:
                    earlier.append((number, position))
    return found


def covers(above: Source, below: Source) -> bool:
    """Tell whether `above` applies wherever `below` does."""
    if above.folder is None or below.folder is None:
        return above.folder is None
    return below.folder.parts[: len(above.folder.parts)] == above.folder.parts


def label(source: Source, root: Path) -> str:
    """Return the heading of a file's section, and the line that says where it applies."""

    def relative(path: Path) -> str:
        return "/".join(path.parts[len(root.parts) :])

    if source.folder is None:
        name = short_name(source.path, root) if source.owner else f"~/.gemini/{source.path.name}"
        title, reach = f"Global: {as_code(name)}", "every project"
    else:
        folder = relative(source.folder)
        reach = f"{as_code(folder + '/')} and below" if folder else "the whole project"
        if source.scope == "private":
            title = f"Private: {as_code(source.path.name)}"
        else:
            title = f"{source.scope.title()}: {as_code(relative(source.path))}"
    if source.when:
        reach = f"the files in {reach} that match {', '.join(map(as_code, source.when))}"
    return f"{'#' * _LABEL_LEVEL} {title}\n\nApplies to {reach}."


def split_parts(text: str) -> dict[PartKey, str]:
    """Take a snapshot's generated text apart again, at its labels."""
    lines = text.split("\n")
    labels = [block for block in outline(lines, "").blocks if block.level == _LABEL_LEVEL]
    stops = [*(block.lines.start for block in labels[1:]), len(lines)]
    parts = {}
    for block, stop in zip(labels, stops, strict=False):
        path = block.title.partition(": ")[2].strip("` ")
        key = PartKey(block.title.startswith("Directory"), tuple(path.split("/")[:-1]), path)
        parts[key] = "\n".join(lines[block.lines.start : stop]).strip("\n") + "\n"
    return parts


def _shared_keys(parts: Sequence[Part]) -> set[str]:
    """Return the keys that stand in several parts."""
    seen: set[str] = set()
    shared: set[str] = set()
    for part in parts:
        shared |= seen.intersection(part.loaded.summary.keys)
        seen.update(part.loaded.summary.keys)
    return shared


def _drop_order(parts: Sequence[Part], repeated: dict[Position, Position]) -> list[Position]:
    """Return the unpinned memories in the order to drop them: farthest file and oldest first.

    A repeated memory goes when its last copy would.
    """
    order: dict[Position, None] = {}
    pinned = set()
    for number, part in enumerate(parts):
        entries = part.loaded.document.entries
        places = {id(e): repeated.get((number, n), (number, n)) for n, e in enumerate(entries)}
        pinned |= {places[id(entry)] for entry in entries if entry.stamp.pinned}
        for entry in oldest_first(entries):
            order.pop(places[id(entry)], None)
            order[places[id(entry)]] = None
    return [place for place in order if place not in pinned]


def _file_lines(
    loaded: LoadedFile, level: int, dropped: Collection[int], last_days: bool
) -> list[str]:
    """Return the file's lines, with its headings nested below a heading of `level`."""
    document = loaded.document
    lines: list[str | None] = [*document.visible]
    import_only = _mark_imports(loaded, lines)
    _redact_secrets(loaded, lines)
    _strip_memories(document, lines, dropped, last_days)
    levels = _nest_headings(document, lines, level)
    for block in document.generated:
        lines[block.start : block.stop] = [None] * len(block)
    inserts = _imported_text(loaded, import_only, levels, level, last_days)
    if unclosed := document.outline.unclosed:
        lines[-1] = f"{lines[-1] or ''}\n{unclosed.closer}"
    output: list[str] = []
    done = 0
    for stop in sorted({*inserts, len(lines)}):
        own = [line for line in lines[done:stop] if line is not None]
        for chunk in (_trimmed(own), *inserts.get(stop, ())):
            if output and chunk:
                output.append("")
            output += chunk
        done = stop
    # With lines taken out or put in, a fence may have joined or left a list or HTML.
    if (dropped or inserts or document.generated) and any(map(_MAY_OPEN.match, output)):
        still_open = outline("\n".join(output).split("\n"), document.name).unclosed
        output += [still_open.closer] if still_open else []
    return output


def _mark_imports(loaded: LoadedFile, lines: list[str | None]) -> set[int]:
    """Turn each import into a plain path, and return the lines that hold nothing else."""
    document, import_only = loaded.document, set()
    for mention, imported in reversed(loaded.imports):
        line = lines[mention.line] or ""
        block = _block_at(document, mention.line)
        if block.kind == "paragraph" and line.strip() == f"@{mention.path}":
            import_only.add(mention.line)
            lines[mention.line] = None if imported else f"See {as_code(mention.path)}."
        else:
            lines[mention.line] = line[: mention.column] + line[mention.column + 1 :]
    return import_only


def _redact_secrets(loaded: LoadedFile, lines: list[str | None]) -> None:
    for secret in loaded.secrets:
        for number, part in enumerate(secret.value.split("\n"), secret.line - 1):
            if (line := lines[number]) and part.strip():
                lines[number] = line.replace(part.strip(), REDACTED)


def _block_at(document: Document, line: int) -> Block:
    blocks = document.outline.blocks
    after = bisect_right(blocks, line, key=lambda block: block.lines.start)
    if after and line in blocks[after - 1].lines:
        return blocks[after - 1]
    return Block("other", range(line, line + 1), 0, "", [])  # A link definition is in no block.


def _strip_memories(
    document: Document, lines: list[str | None], dropped: Collection[int], last_days: bool
) -> None:
    """Remove the `dropped` memories from `lines`, and the stamps of the others."""
    for position, (entry, span) in enumerate(document.items):
        note = entry.stamp.last_day_note() if last_days else ""
        if position in dropped:
            lines[span.start : span.stop] = [None] * len(span)
        elif entry.comment and not document.visible[span.start].rstrip().endswith(entry.comment):
            item = "\n".join(line or "" for line in lines[span.start : span.stop])
            item = restamped_item(item, note)
            lines[span.start : span.stop] = [item, *[None] * (len(span) - 1)]
        elif entry.comment:
            text = (lines[span.start] or "").rsplit("<!--", 1)[0].rstrip()
            lines[span.start] = f"{text} {note}" if note else text


def _nest_headings(document: Document, lines: list[str | None], level: int) -> dict[int, int]:
    """Rewrite the headings, and return the new level of each by its line."""
    headings = [block for block in document.outline.blocks if block.level]
    shift = level + 1 - min((block.level for block in headings), default=0)
    levels = {}
    for block in headings:
        span = block.lines
        levels[span.start] = min(block.level + shift, 6)
        if len(span) == 1:
            title = (lines[span.start] or "").lstrip().lstrip("#")
        else:  # The last line is the underline.
            title = " ".join(line or "" for line in lines[span.start : span[-1]])
        heading = f"{'#' * levels[span.start]} {one_line(title)}"
        lines[span.start : span.stop] = [heading, *[None] * (len(span) - 1)]
    return levels


def _imported_text(
    loaded: LoadedFile, import_only: set[int], levels: dict[int, int], level: int, last_days: bool
) -> dict[int, list[list[str]]]:
    """Return the imported text by the line before which it goes.

    An import inside a sentence or a list goes after that block, so the block is not split.
    """
    inserts: dict[int, list[list[str]]] = {}
    starts = list(levels)
    for mention, imported in loaded.imports:
        if imported:
            block = _block_at(loaded.document, mention.line)
            stop = mention.line + 1 if mention.line in import_only else block.lines.stop
            if (unclosed := loaded.document.outline.unclosed) and mention.line >= unclosed.line:
                stop = len(loaded.document.lines)
            above = bisect_right(starts, mention.line)
            below = levels[starts[above - 1]] if above else level
            inserts.setdefault(stop, []).append(_file_lines(imported, below, (), last_days))
    return inserts


def _trimmed(lines: list[str]) -> list[str]:
    filled = [number for number, line in enumerate(lines) if not is_blank(line)]
    return lines[filled[0] : filled[-1] + 1] if filled else []
