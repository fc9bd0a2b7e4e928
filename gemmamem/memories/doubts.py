"""Notes of the memories that a chat may have outdated, until a person decides.

A note holds ids, a date and the hash of a path, and no text. The notes are one more entry in the
record of extracted chats, so that every store has them, and erases them with their user.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gemmamem.disk.locks import locked
from gemmamem.markdown.entry import ID_DIGITS
from gemmamem.model.core import Memory
from gemmamem.project.project import Project
from gemmamem.state.extracted_chats import ExtractedChatFiles
from gemmamem.stores import access
from gemmamem.stores.interface import Store, UserStore

if TYPE_CHECKING:
    from gemmamem.model.reports import Doubt

ENTRY = "doubts-1"  # The number is the version of the notes' format.
_UNTOLD, _TOLD = 0, 1


def note(project: Project, own: UserStore | None, doubts: "Sequence[Doubt]") -> None:
    """Record new doubts. The caller holds `own`, the store of the user whose chat it was."""
    if doubts:
        with editing_notes(project, own) as notes:
            for doubt in doubts:
                notes[f"{subject(doubt.memory)}>{doubt.newer.id if doubt.newer else ''}"] = _UNTOLD


def take_unreported(project: Project) -> list[Memory]:
    """Return the doubted memories here that the person has not heard of. None is returned twice."""
    new = [key for key, state in personal_chats(project).read(ENTRY).items() if state == _UNTOLD]
    if not new or not (found := still_open(project, access.visible(project), new)):
        return []
    with editing_notes(project, None) as notes:
        mine = [key for key in found if notes.get(key) == _UNTOLD]  # Two chats may start at once.
        notes.update(dict.fromkeys(mine, _TOLD))
    return list(dict.fromkeys(found[key][0] for key in mine))


def subject(memory: Memory) -> str:
    """Return what a note knows a memory by: its id, its folder and its date.

    The same words in another project, or saved again later, are not in doubt.
    """
    folder = memory.file.parent if memory.file and memory.scope != "user" else ""
    place = hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    return f"{memory.id} {place} {memory.created or ''}"


def still_open(
    project: Project, stores: Sequence[Store], keys: Sequence[str]
) -> dict[str, tuple[Memory, Memory | None]]:
    """Return, by key, the doubted memory and the newer one of each note that still applies.

    A note lapses when either of its memories is gone or reworded.
    """
    pairs = {key: key.partition(">")[::2] for key in keys}
    ids = {id for doubted, newer in pairs.values() for id in (doubted[:ID_DIGITS], newer)}
    memories = [
        found.memory
        for archived in (True, False)
        for _, memory_list in access.readable(project, stores, archived=archived)
        for found in memory_list.find([entry for entry in memory_list.entries() if entry.id in ids])
    ]
    by_subject = {subject(memory): memory for memory in memories}
    by_id = {memory.id: memory for memory in memories}
    return {
        key: (by_subject[doubted], by_id.get(newer))
        for key, (doubted, newer) in pairs.items()
        if doubted in by_subject and (not newer or newer in by_id)
    }


def personal_chats(project: Project) -> ExtractedChatFiles:
    """Return the record of the chats that are no named user's."""
    return ExtractedChatFiles(project.home.data / "chats")


@contextmanager
def editing_notes(project: Project, own: UserStore | None) -> Iterator[dict[str, int]]:
    """Yield the notes under a lock, and save what the block changed in them."""
    chats = own.chats if own else personal_chats(project)
    if own is None:
        project.home.prepare_data()
    with locked(*([] if own else [personal_chats(project).folder(ENTRY)])):
        before = chats.read(ENTRY)
        notes = dict(before)
        yield notes
        if notes != before:
            chats.write(ENTRY, notes)
