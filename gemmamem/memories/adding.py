"""Adds facts to a shelf."""

from collections.abc import Sequence
from datetime import datetime

from gemmamem.model import AddResult
from gemmamem.stores.shelf import Shelf
from gemmamem.text.credentials import find_credentials, refuse_credentials
from gemmamem.text.entries import Change, Entry
from gemmamem.text.facts import clean_category, clean_fact
from gemmamem.text.stamps import Stamp, format_time


def new_entry(text: str, category: str | None, *, pin: bool, allow_secret: bool) -> Entry:
    """Return the entry for a fact given now, or refuse it."""
    fact = clean_fact(text)
    if not allow_secret:
        refuse_credentials(f"{fact} {category or ''}")
    allowed = allow_secret and bool(find_credentials(fact))
    stamp = Stamp(format_time(datetime.now()), clean_category(category), False, pin, allowed)
    return Entry.from_fact(fact, stamp)


def add(shelf: Shelf, entries: Sequence[Entry], *, dry_run: bool) -> list[AddResult]:
    """Add the entries that `shelf` lacks, in one write. The caller holds its lock."""
    present = shelf.by_id()
    new: dict[str, Entry] = {}
    for entry in entries:
        if entry.id not in present:
            new.setdefault(entry.id, entry)
    if new:
        shelf.stage(Change(append=list(new.values())))
        if not dry_run:
            shelf.commit()
        present = shelf.by_id()
    diff = shelf.diff() if dry_run else None
    return [
        AddResult(
            status="added" if new.get(entry.id) is entry else "duplicate",
            memory=shelf.memory(*present[entry.id]),
            evicted=[],
            similar=[],
            diff=diff,
        )
        for entry in entries
    ]
