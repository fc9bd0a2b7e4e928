"""Rules and notes in free Markdown: each bullet or paragraph is a memory, with its conditions."""

import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from urllib.parse import unquote

from gemmamem import limits
from gemmamem.model import LeftOut
from gemmamem.text.document import Document
from gemmamem.text.imports import markdown_imports
from gemmamem.text.wording import as_label
from gemmamem.transfer.markdown import Passage, prefixed, read_passages
from gemmamem.transfer.readers.front_matter import FrontMatter
from gemmamem.transfer.readers.interface import InputFile, Note, Notes, cued
from gemmamem.transfer.readers.passages import packed

_INDEX_LINE = re.compile(r"(?:[-*+] )?\**\[[^\]]*\]\(<?([^):]+\.md)>?\)\**(?:\s*[-–—:].*)?", re.I)
_IMPORT_LINE = re.compile(r"(?:- )?(?:@\S+ ?)+")


def read_rules(file: InputFile, front: FrontMatter) -> Notes:
    description = front.text("description")
    labels = [*file.labels, *front.conditions]
    on_request = (front.is_rule or is_rule_file(file)) and not (front.always or front.patterns)
    # An empty list of paths only says that Claude Code's rule holds everywhere.
    on_request = on_request and "paths" not in front.fields
    if on_request and description:  # It is all that says when the rule applies.
        labels.append(as_label(description))
    passages, left_out = read_passages(front.body, file.name)
    imports = _imports(file, front.body, passages, labels)
    passages = [passage for passage in passages if not passage.governs]
    is_index = file.path.name.lower() == "memory.md" or all(
        _INDEX_LINE.fullmatch(passage.text) for passage in passages
    )
    notes = []
    for passage in passages:
        if is_index and (link := _INDEX_LINE.fullmatch(passage.text)):
            if not os.path.lexists(file.path.parent / unquote(link[1])):
                span = passage.lines
                left_out.append(
                    LeftOut(kind="broken link", line=span.start + 1, last_line=span.stop)
                )
        elif not (imports and _only_imports(file, passage.text)):
            notes += _notes(passage, [*labels, *passage.labels])
    if on_request:
        cues = description or file.path.name.partition(".")[0]
        notes = [Note(note.line, cued(note.entry, cues), archived=True) for note in notes]
    return Notes(notes, [*front.left_out, *left_out], imports)


def is_index_file(file: InputFile) -> bool:
    lines = [line.strip() for line in file.text.splitlines() if line.strip() and line[0] != "#"]
    return bool(lines) and all(map(_INDEX_LINE.fullmatch, lines))


def is_rule_file(file: InputFile) -> bool:
    return file.path.name.lower().endswith((".mdc", ".instructions.md"))


def _notes(passage: Passage, labels: Sequence[str]) -> list[Note]:
    if passage.entry:
        entry = prefixed(passage.entry, labels)
        if len(entry.text) <= limits.FACT_CHARACTERS:
            return [Note(passage.lines.start, entry)]
    return [Note(line, entry) for line, entry in packed(labels, [passage])]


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
        passage = passages[bisect_right(passages, mention.line, key=lambda p: p.lines.start) - 1]
        path = mention.path.rstrip(".,;:)")
        if mention.line in passage.lines and _is_markdown_file(file, path):
            # In "When you deploy, follow @deploy.md", the sentence is the condition.
            sentence = (
                [] if _IMPORT_LINE.fullmatch(passage.text) else [passage.text.removeprefix("- ")]
            )
            found.append((path, [*labels, *passage.labels, *map(as_label, sentence)]))
    return found
