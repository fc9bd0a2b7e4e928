"""Rewords, labels and pins a memory where it stands."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from gemmamem.credentials import refuse_credentials
from gemmamem.errors import RefusedError
from gemmamem.markdown.entry import Entry, Splice, clean_fact
from gemmamem.markdown.escapes import escape
from gemmamem.markdown.labels import Labels
from gemmamem.markdown.lines import BOM, bare_lines
from gemmamem.markdown.stamps import Stamp, format_time
from gemmamem.memories import after_write, lookup, planning
from gemmamem.memories.adding import checked_stamp, warn_if_expired
from gemmamem.model.core import Memory
from gemmamem.project import ownership
from gemmamem.project.project import Project


class Edit(NamedTuple):
    """What a person asked to change in a memory."""

    text: str | None = None
    labels: Labels = Labels()
    keep: bool = False  # Drop the `auto` mark.
    allow_secret: bool = False
    is_markdown: bool = False  # The text is an item's own lines, not a fact.


def edit(
    project: Project,
    query: lookup.Query,
    wanted: Edit,
    editor: Callable[[str], str | None] | None = None,
) -> Memory:
    if editor:
        wanted = _typed_in(project, query, wanted, editor)
        ownership.recheck(project)
    with lookup.found(project, query, "edit") as (transaction, [match, *_]):
        old, memory_list = match.entry, match.memory_list
        new = _edited(old, wanted).with_under(old.under)
        if wanted.labels.when:
            new = planning.with_patterns_for(project, memory_list, new)
        if new == old:
            return match.memory
        for other in (match.store.active, match.store.archive):
            if new.key != old.key and other.find([new]):
                raise RefusedError(
                    f"That fact is saved already, as {new.id}.",
                    remedy="drop-this",
                    id=old.id,
                    user=query.user,
                )
        splice = Splice(replace=[(old, new)])
        written = transaction.write([(memory_list, splice)], became={old.id: new.id})
        memory = memory_list.find([new])[0].memory
    after_write.follow_up(project, written)
    if wanted.labels.expires:
        warn_if_expired(project, new)
    return memory


def as_typed(entry: Entry) -> Edit:
    """Return the fact, or the item's Markdown if that has more lines, an import or a comment."""
    is_markdown = entry.body != escape(entry.text)
    return Edit(entry.body if is_markdown else entry.text, is_markdown=is_markdown)


def as_new_entry(wanted: Edit, headings: Sequence[str]) -> Entry:
    """Return a new entry for an edit whose memory has gone in the meantime."""
    under = [clean_fact(heading) for heading in headings]
    refuse_credentials(clean_fact(" ".join(under)) if under else "")
    blank = Entry.from_fact("", Stamp(format_time(datetime.now())))
    return _edited(blank, wanted._replace(text=_trimmed(wanted.text or ""))).with_under(under)


def _trimmed(typed: str) -> str:
    return "\n".join(bare_lines(typed.removeprefix(BOM))).strip()


def _typed_in(
    project: Project, query: lookup.Query, wanted: Edit, editor: Callable[[str], str | None]
) -> Edit:
    """Return `wanted` with the text that the user types in the editor.

    No lock is held while the user types.
    """
    shown = as_typed(lookup.one(project, query).entry)
    text = shown.text or ""
    typed = _trimmed(editor(text + "\n") or text)
    if typed == text.strip():
        return wanted
    return wanted._replace(text=typed, is_markdown=shown.is_markdown)


def _edited(old: Entry, wanted: Edit) -> Entry:
    stamp = wanted.labels.on(old.stamp, datetime.now())
    if wanted.keep:
        stamp = stamp._replace(auto=False)
    fact = old.text if wanted.text is None else clean_fact(wanted.text)
    if fact != old.text or wanted.allow_secret:
        stamp = checked_stamp(fact, stamp, allow_secret=wanted.allow_secret)
    if wanted.text is None or (fact == old.text and not wanted.is_markdown):
        return old.restamped(stamp)
    if wanted.is_markdown:
        return Entry.from_markdown(wanted.text, old.stamp, old.comment).restamped(stamp)
    return Entry.from_fact(fact, old.stamp)._replace(comment=old.comment).restamped(stamp)
