"""Reads Codex's MEMORY.md, whose task groups each say which folder they are about."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from gemmamem.disk.paths import is_inside, real
from gemmamem.language.qualifiers import qualifies
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.escapes import folder_label
from gemmamem.markdown.lines import bare_lines, one_line
from gemmamem.markdown.stamps import NO_STAMP
from gemmamem.model.reports import LeftOut
from gemmamem.phrases import as_label
from gemmamem.transfer.facts import read_passages
from gemmamem.transfer.readers.interface import InputFile, Note, Notes, with_cues

_GROUP = re.compile(r"\s*#\s*task\s+group\s*[:：](.*)", re.I)
_FIELD = re.compile(r"\W*(scope|applies_to)\W*?[:：](.*)", re.I)
_HEADING = re.compile(r"\s*##(?!#)(.*)")
_TASK = re.compile(r" ?\[Task \d+(?:, ?(?:Task )?\d+)*\]", re.I)
_FOLDER = re.compile(
    r"(?:^|[,|]| and | or )\s*[`\"']?((?:[/~]|[A-Za-z]:\\).*?)(?=,|\|| and | or |$)"
)
_PREFERENCES, _KNOWLEDGE = "user preferences", "reusable knowledge"
_ANYWHERE = ("any", "all", "global", "*")


def read_codex(file: InputFile) -> Notes:
    """Return the notes of the task groups that are about this project, or about any."""
    lines = bare_lines(file.text)
    starts = [number for number, line in enumerate(lines) if _GROUP.match(line)]
    notes: list[Note] = []
    left_out = []
    first = starts[0] if starts else len(lines)
    if any(line.strip() and not line.startswith("#") for line in lines[:first]):
        left_out.append(LeftOut(kind="text in no task group", line=1, last_line=first))
    for start, end in pairwise([*starts, len(lines)]):
        found = _group(file, lines[start:end])
        notes += [note._replace(line=note.line + start) for note in found.notes]
        left_out += [
            LeftOut(kind=part.kind, line=part.line + start, last_line=part.last_line + start)
            for part in found.left_out
        ]
    return Notes(notes, left_out)


def _group(file: InputFile, lines: Sequence[str]) -> Notes:
    fields: dict[str, str] = {}
    for line in lines:
        if field := _FIELD.match(line):
            fields.setdefault(field[1].lower(), one_line(field[2]))
    settings = dict(
        re.findall(r"(?i)(cwd|reuse_rule) ?= ?(.*?)(?=; ?\w+ ?=|$)", fields.get("applies_to", ""))
    )
    settings = {key.lower(): value for key, value in settings.items()}
    cwd = settings.get("cwd", "")
    anywhere = cwd.lower() in _ANYWHERE
    labels = [] if anywhere else _place(cwd, file.project_roots)
    if labels is None:
        if _FOLDER.search(cwd):  # It is another project's.
            return Notes([])
        return Notes(
            [], [LeftOut(kind="task group of no known folder", line=1, last_line=len(lines))]
        )
    if qualifies(reuse_rule := settings.get("reuse_rule", "")):
        labels.append(as_label(reuse_rule))
    cues = f"{lines[0].partition(':')[2]} {fields.get('scope', '')}"
    notes, left_out = [], []
    for archived in (False, True):
        passages, unread = read_passages(_sections(lines, preferences=not archived), file.name)
        left_out += unread
        for passage in (passage for passage in passages if not passage.governs):
            said = _TASK.sub("", passage.entry.text if passage.entry else passage.text)
            text = " ".join([*labels, *passage.labels, said])
            entry = Entry.from_fact(text, NO_STAMP)
            entry = with_cues(entry, cues) if archived else entry
            notes.append(Note(passage.lines.start, entry, archived, of_project=not anywhere))
    return Notes(notes, left_out)


def _place(cwd: str, roots: Sequence[Path]) -> list[str] | None:
    """Return the label for a folder of this project, or None if `cwd` names none."""
    unquoted = (typed.strip("`\"' ") for typed in [cwd, *_FOLDER.findall(cwd)])
    for typed in [cwd, *unquoted]:
        folder = os.path.expanduser(typed.removesuffix("*").replace("\0", ""))
        for root in roots:
            if os.path.isabs(folder) and is_inside(real(folder), root):
                below = real(folder).relative_to(root)
                return [folder_label(below.parts)] if below.parts else []
    return None


def _sections(lines: Sequence[str], *, preferences: bool) -> str:
    """Blank all but the preferences, or all but the knowledge. A task's record is neither."""
    kept, wanted = [], False
    for line in lines:
        title = ""
        if heading := _HEADING.match(line):
            title = one_line(heading[1]).strip("*_: ").lower()
            wanted = not re.match(r"task ?\d", title) and (title == _PREFERENCES) == preferences
        kept.append(line if wanted and title not in (_PREFERENCES, _KNOWLEDGE) else "")
    return "\n".join(kept)
