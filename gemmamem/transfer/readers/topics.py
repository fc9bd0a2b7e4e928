"""A file about one topic, as Claude Code, Qwen Code and Serena keep them: one memory."""

from collections.abc import Sequence
from itertools import groupby

from gemmamem import limits
from gemmamem.text.qualifiers import qualifies
from gemmamem.text.wording import as_label
from gemmamem.transfer.markdown import Passage, read_passages
from gemmamem.transfer.readers.front_matter import FrontMatter, read_front_matter
from gemmamem.transfer.readers.interface import InputFile, Note, Notes, cued
from gemmamem.transfer.readers.passages import joined, packed

#: A longer topic costs too much to be in every request.
_LONG = 600


def read_topic(file: InputFile, front: FrontMatter) -> Notes:
    description = front.text("description")
    subject = description or front.text("name")
    labels = [*file.labels, *front.conditions]
    if qualifies(description) or not description.isprintable():  # A code may hide such a word.
        labels.append(as_label(description))
    found = _read(file, front, labels, subject)
    pinned = file.path.parent.name == "pinned"
    long = sum(len(note.entry.text) for note in found.notes) > _LONG
    notes = []
    for note in found.notes:
        entry = note.entry.restamped(note.entry.stamp._replace(category=front.type, pinned=pinned))
        archived = not pinned and (long or front.type == "reference")
        notes.append(Note(note.line, cued(entry, subject), archived))
    return found._replace(notes=notes)


def read_serena(file: InputFile) -> Notes:
    """Serena's agent opens a document when its name seems to matter, so each is archived."""
    parts = file.path.with_suffix("").parts
    topic = "/".join(parts[len(parts) - parts[::-1].index("memories", 1) :]).removeprefix("global/")
    front = read_front_matter(file.text, file.name)
    found = _read(file, front, [*front.conditions, f"{topic}:"], "")
    cues = f"{topic} {front.text('description')}"
    return found._replace(notes=[Note(n.line, cued(n.entry, cues), True) for n in found.notes])


def _read(file: InputFile, front: FrontMatter, labels: Sequence[str], subject: str) -> Notes:
    passages, left_out = read_passages(front.body, file.name)
    left_out = [*front.left_out, *left_out]
    if not passages:
        said = [Passage(range(1), front.text("description"))]
        return Notes([Note(0, joined(front.conditions, said))] if said[0].text else [], left_out)
    whole = joined(labels, passages)
    if len(whole.text) <= limits.FACT_CHARACTERS:
        return Notes([Note(passages[0].lines.start, whole)], left_out)
    if subject and as_label(subject) not in labels:
        labels = [*labels, as_label(subject)]
    runs = groupby((p for p in passages if not p.governs), lambda passage: passage.labels)
    parts = (part for above, run in runs for part in packed([*labels, *above], list(run)))
    return Notes([Note(line, entry) for line, entry in parts], left_out)
