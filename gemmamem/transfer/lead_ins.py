"""Decides which headings and lead-ins govern each bullet and piece of prose."""

from collections.abc import Iterator, Sequence

from gemmamem.text.headings import BOLD_LEVEL, ends_in_colon
from gemmamem.text.qualifiers import is_plain_title, only_qualifies, points_ahead, qualifies
from gemmamem.text.wording import COLONS, STOPS
from gemmamem.transfer.pieces import Piece


def with_lead_ins(pieces: list[Piece]) -> list[Piece]:
    """Mark the text that introduces what follows it."""
    following = ""
    for number in reversed(range(len(pieces))):
        piece = pieces[number]
        if _leads(piece, following):
            pieces[number] = piece._replace(kind="lead-in")
        if piece.kind != "comment":
            following = pieces[number].kind
    return pieces


def _leads(piece: Piece, following: str) -> bool:
    text = piece.text
    if piece.level == BOLD_LEVEL:
        return following == "bullet" and qualifies(text)
    if piece.kind not in ("prose", "quote", "HTML"):
        return False
    if following not in ("bullet", "prose", "lead-in"):
        return False
    if ends_in_colon(text) or only_qualifies(text):
        return True
    if following == "prose":
        return False
    if following == "bullet" and (text.endswith(COLONS) or not text.endswith(STOPS)):
        return qualifies(text)
    return points_ahead(text) and qualifies(text)


def in_context(
    pieces: Sequence[Piece], *, every_heading: bool = False
) -> Iterator[tuple[Piece, list[Piece]]]:
    """Yield each bullet and piece of prose, with the headings and lead-ins that govern it."""
    headings: list[Piece] = []
    lead_ins: list[Piece] = []
    previous = Piece("rule", range(0))
    for piece in pieces:
        if piece.level:
            headings = [heading for heading in headings if heading.level < piece.level]
        if piece.kind in ("heading", "section"):
            # Below a heading that is carried, one such as "Allowed" may take it back.
            if piece.kind == "section":
                headings = []
            elif headings or _governs(piece.text, every_heading):
                headings.append(piece)
            lead_ins = []
        elif piece.kind == "lead-in":
            lead_ins = [*_outer(lead_ins, previous, piece), piece]
        elif piece.kind == "rule" or (lead_ins and _ends_lead_in(lead_ins[-1], previous, piece)):
            lead_ins = []
        if piece.kind in ("bullet", "prose"):
            yield piece, [*headings, *lead_ins]
        if piece.level or piece.kind in ("bullet", "prose", "lead-in"):
            previous = piece


def _governs(heading: str, every_heading: bool) -> bool:
    if heading.endswith(COLONS) or qualifies(heading):
        return True
    return every_heading and not is_plain_title(heading)


def _outer(lead_ins: list[Piece], previous: Piece, new: Piece) -> list[Piece]:
    """Return the lead-ins that still hold, as "Never:" does above "In CI:" and "At home:"."""
    if previous.kind == "lead-in":
        return lead_ins[-2:]
    return lead_ins[:-1] if qualifies(new.text) else []


def _ends_lead_in(lead_in: Piece, previous: Piece, piece: Piece) -> bool:
    if piece.kind not in ("bullet", "prose") or previous is lead_in:
        return False
    if piece.kind != previous.kind:
        return True
    if lead_in.indent is not None and piece.entry:
        has_own = ends_in_colon(piece.entry.body.partition("\n")[0])
        return has_own or (piece.indent or 0) <= lead_in.indent < (previous.indent or 0)
    if piece.block == previous.block:
        return False
    # A list may be typed with a blank line after the lead-in and after each of its lines.
    return previous.block != previous.lines.start or previous.text.endswith(STOPS)
