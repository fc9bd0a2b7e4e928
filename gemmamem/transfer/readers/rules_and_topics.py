"""Reads other tools' Markdown: files of rules, and files about one topic."""

import os
import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

from gemmamem import limits
from gemmamem.credentials import find_credentials
from gemmamem.language.qualifiers import qualifies
from gemmamem.language.words import sentences
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.escapes import disarm, escape
from gemmamem.markdown.imports import markdown_imports
from gemmamem.markdown.lines import one_line
from gemmamem.markdown.rule_fields import FrontMatter, is_rule_name, read_front_matter
from gemmamem.markdown.stamps import NO_STAMP
from gemmamem.model.reports import LeftOut
from gemmamem.phrases import CODE_LABEL, as_label
from gemmamem.transfer.facts import Passage, read_passages, with_prefix
from gemmamem.transfer.readers.interface import InputFile, Note, Notes, with_cues

_INDEX_LINE = re.compile(
    r"(?:[-*+] )?\**\[(?P<title>[^\]]*)\]\(<?(?P<file>[^):]+\.md)>?\)\**"
    r"(?:\s*[-–—:]+\s*(?P<gist>.*))?",
    re.I,
)
_IMPORT_LINE = re.compile(r"(?:- )?(?:@\S+ ?)+")

#: A longer topic costs too much to be in every request.
_LONG = 600

_LEAST_ROOM = 200


def read_any_markdown(file: InputFile) -> Notes:
    """Read a file as a topic if its front matter says so, and else as rules."""
    front = read_front_matter(file.text, file.name)
    if front.is_topic and not (front.is_rule or is_rule_name(file.path.name)):
        return _with_when(_read_topic(file, front), front)
    if file.is_side_note:
        return _read_side_note(file, front)
    return _with_when(_read_rules(file, front), front)


def read_serena(file: InputFile) -> Notes:
    """Read one of Serena's documents. Its agent opens them on demand, so each is archived."""
    parts = file.path.with_suffix("").parts
    topic = "/".join(parts[len(parts) - parts[::-1].index("memories", 1) :]).removeprefix("global/")
    front = read_front_matter(file.text, file.name)
    found = _read_document(file, front, [*front.conditions, f"{topic}:"], "")
    cues = f"{topic} {front.text('description')}"
    return found._replace(
        notes=[Note(note.line, with_cues(note.entry, cues), True) for note in found.notes]
    )


def is_tool_file(file: InputFile) -> bool:
    """Tell a rule, a topic or an index from plain Markdown."""
    front = read_front_matter(file.text, file.name)
    return front.is_rule or front.is_topic or is_rule_name(file.path.name) or _is_index_file(file)


def _with_when(found: Notes, front: FrontMatter) -> Notes:
    def labelled(entry: Entry) -> Entry:
        return entry.restamped(entry.stamp._replace(when=entry.stamp.when or when))

    when = front.when
    return found._replace(notes=[note._replace(entry=labelled(note.entry)) for note in found.notes])


def _read_rules(file: InputFile, front: FrontMatter) -> Notes:
    """Return a note for each rule, with the conditions under which it applies."""
    description = front.text("description")
    labels = [*file.labels, *front.conditions]
    on_request = front.is_on_request(file.path.name)
    if on_request and description:  # It is all that says when the rule applies.
        labels.append(as_label(description))
    passages, left_out = read_passages(front.body, file.name)
    imports = _imports(file, front.body, passages, labels)
    passages = [passage for passage in passages if not passage.governs]
    is_index = file.path.name.lower() == "memory.md" or all(
        _INDEX_LINE.fullmatch(passage.text) for passage in passages
    )
    notes, links = [], {}
    for passage in passages:
        if is_index and (link := _INDEX_LINE.fullmatch(passage.text)):
            target = Path(os.path.normpath(file.path.parent / unquote(link["file"])))
            links[target] = ": ".join(filter(None, [link["title"].strip("* "), link["gist"]]))
            if not os.path.lexists(target):
                span = passage.lines
                left_out.append(
                    LeftOut(kind="broken link", line=span.start + 1, last_line=span.stop)
                )
        elif not (imports and _only_imports(file, passage.text)):
            notes += _notes(passage, [*labels, *passage.labels])
    if on_request:
        cues = description or file.path.name.partition(".")[0]
        notes = [Note(note.line, with_cues(note.entry, cues), archived=True) for note in notes]
    return Notes(notes, [*_unread_fields(front), *left_out], imports, links)


def _is_index_file(file: InputFile) -> bool:
    lines = [line.strip() for line in file.text.splitlines() if line.strip() and line[0] != "#"]
    return bool(lines) and all(map(_INDEX_LINE.fullmatch, lines))


def _unread_fields(front: FrontMatter) -> list[LeftOut]:
    lines = front.unread
    return (
        [LeftOut(kind="front matter", line=lines.start + 1, last_line=lines.stop)] if lines else []
    )


def _notes(passage: Passage, labels: Sequence[str]) -> list[Note]:
    if passage.entry:
        entry = with_prefix(passage.entry, labels)
        if len(entry.text) <= limits.FACT_CHARACTERS:
            return [Note(passage.lines.start, entry)]
    return [Note(line, entry) for line, entry in _packed(labels, [passage])]


def _only_imports(file: InputFile, text: str) -> bool:
    paths = re.findall(r"@(\S+)", text) if _IMPORT_LINE.fullmatch(text) else []
    return bool(paths) and all(_is_markdown_file(file, path) for path in paths)


def _is_markdown_file(file: InputFile, path: str) -> bool:
    return path.lower().endswith((".md", ".mdc")) and os.path.lexists(file.path.parent / path)


def _imports(
    file: InputFile, body: str, passages: Sequence[Passage], labels: Sequence[str]
) -> list[tuple[str, Sequence[str]]]:
    if "@" not in body or not passages:
        return []
    found: list[tuple[str, Sequence[str]]] = []
    for mention in markdown_imports(Document(body, file.name)):
        passage = passages[
            bisect_right(passages, mention.line, key=lambda passage: passage.lines.start) - 1
        ]
        path = mention.path.rstrip(".,;:)")
        if mention.line in passage.lines and _is_markdown_file(file, path):
            # In "When you deploy, follow @deploy.md", the sentence is the condition.
            sentence = (
                [] if _IMPORT_LINE.fullmatch(passage.text) else [passage.text.removeprefix("- ")]
            )
            found.append((path, [*labels, *passage.labels, *map(as_label, sentence)]))
    return found


def _read_topic(file: InputFile, front: FrontMatter) -> Notes:
    """Return the whole topic as one note, or as few as will hold it."""
    description = front.text("description")
    subject = description or front.text("name")
    labels = [*file.labels, *front.conditions]
    if qualifies(description) or not description.isprintable():  # A code may hide such a word.
        labels.append(as_label(description))
    found = _read_document(file, front, labels, subject)
    pinned = file.path.parent.name == "pinned"
    long = sum(len(note.entry.text) for note in found.notes) > _LONG
    notes = []
    for note in found.notes:
        entry = note.entry.restamped(note.entry.stamp._replace(category=front.type, pinned=pinned))
        archived = not pinned and (long or front.type == "reference")
        notes.append(Note(note.line, with_cues(entry, subject), archived))
    is_standing = front.type in ("feedback", "user")
    return found._replace(notes=notes, gist=description, is_standing=is_standing)


def _read_side_note(file: InputFile, front: FrontMatter) -> Notes:
    """Read a file that its tool opens only on request. A short one stays one memory."""
    found = _read_document(file, front, file.labels, "")
    if sum(len(note.entry.text) for note in found.notes) > _LONG:
        found = _read_rules(file, front)
    notes = [Note(note.line, with_cues(note.entry, file.path.stem), True) for note in found.notes]
    return found._replace(notes=notes)


def _read_document(
    file: InputFile, front: FrontMatter, labels: Sequence[str], subject: str
) -> Notes:
    passages, left_out = read_passages(front.body, file.name)
    left_out = [*_unread_fields(front), *left_out]
    if not passages:
        said = [Passage(range(1), front.text("description"))]
        return Notes(
            [Note(0, _as_one_entry(front.conditions, said))] if said[0].text else [], left_out
        )
    whole = _as_one_entry(labels, passages)
    if len(whole.text) <= limits.FACT_CHARACTERS:
        return Notes([Note(passages[0].lines.start, whole)], left_out)
    if subject and as_label(subject) not in labels:
        labels = [*labels, as_label(subject)]
    runs = groupby(
        (passage for passage in passages if not passage.governs), lambda passage: passage.labels
    )
    parts = (part for above, run in runs for part in _packed([*labels, *above], list(run)))
    return Notes([Note(line, entry) for line, entry in parts], left_out)


def _as_one_entry(labels: Sequence[str], passages: Sequence[Passage]) -> Entry:
    """Return one entry. Only code keeps its lines."""
    parts = [Passage(range(0), label) for label in labels] + list(passages)
    if parts[0].code:  # A stamp cannot follow a fence.
        parts.insert(0, Passage(range(0), CODE_LABEL))
    lines = []
    for is_code, run in groupby(parts, lambda part: bool(part.code)):
        if is_code:
            lines += [disarm(part.code) for part in run]
        else:
            lines.append(escape(" ".join(part.text for part in run)))
    return Entry.from_markdown("\n".join(lines), NO_STAMP)


def _packed(labels: Sequence[str], passages: Sequence[Passage]) -> Iterator[tuple[int, Entry]]:
    """Yield as few entries as hold `passages`, each with `labels` and its first line's number."""
    room = max(limits.FACT_CHARACTERS - len(" ".join([*labels, CODE_LABEL, ""])), _LEAST_ROOM)
    group: list[Passage] = []
    size = 0
    for part in (part for passage in passages for part in _cut(passage, room)):
        if group and size + len(part.text) > room:
            yield group[0].lines.start, _as_one_entry(labels, group)
            group, size = [], 0
        group.append(part)
        size += len(part.text) + 1
    if group:
        yield group[0].lines.start, _as_one_entry(labels, group)


def _cut(passage: Passage, room: int) -> list[Passage]:
    # The halves of a credential would no longer be recognised.
    if len(passage.text) <= room or find_credentials(passage.text):
        return [passage]
    if passage.code and (blocks := _cut_code(passage, room)):
        return blocks
    texts = (part for sentence in sentences(passage.text) for part in _cut_sentence(sentence, room))
    return [Passage(passage.lines, text) for text in texts]


def _cut_sentence(sentence: str, room: int) -> list[str]:
    """Cut a sentence that no memory can hold: between its clauses, or else between words."""
    clauses = re.split(r"(?<=[,;:]) ", sentence) if len(sentence) > room else [sentence]
    return [part for clause in clauses for part in textwrap.wrap(clause, room)]


def _cut_code(passage: Passage, room: int) -> list[Passage]:
    """Cut code between its lines, each piece in a fence. Return nothing if a line is too long."""
    opening, *lines, closing = passage.code.split("\n")
    pieces: list[list[str]] = [[]]
    size, room = 0, room - len(opening) - len(closing) - 2
    for line in lines:
        if len(line) > room:
            return []
        if size + len(line) > room:
            pieces.append([])
            size = 0
        pieces[-1].append(line)
        size += len(line) + 1
    fenced = ("\n".join([opening, *piece, closing]) for piece in pieces)
    return [Passage(passage.lines, one_line(code), code=code) for code in fenced]
