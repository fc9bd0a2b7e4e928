"""Says what a sync did, and keeps that for `doctor` and the page."""

import hashlib
import json
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk import writing
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.model import SyncedFile
from gemmamem.places.project import Project
from gemmamem.stores import sync_state
from gemmamem.syncing.local_files import LocalFile
from gemmamem.syncing.slots import Slots
from gemmamem.text.wording import HEADING


class LastSync(NamedTuple):
    time: str
    ok: bool
    summary: str


def difference(file: LocalFile, old: str, new: str) -> SyncedFile:
    from gemmamem.stores.interface import as_memory
    from gemmamem.text.pruning import parsed, prose

    before, after = (parsed(text, file.name).entries for text in (old, new))
    place = (file.sources[0].scope, file.archived, file.paths[0], None)
    had, has = set(before), set(after)
    return SyncedFile(
        file=file.paths[0],
        added=[as_memory(entry, *place) for entry in after if entry not in had],
        removed=[as_memory(entry, *place) for entry in before if entry not in has],
        prose=prose(old, file.name) != prose(new, file.name),
    )


def is_empty(text: str) -> bool:
    return text.strip() in ("", HEADING)


def names(slots: Slots) -> list[str]:
    """Name each waiting project by a remote, or else by its slot."""
    return [min(slots.owners[slot].identity.remotes, default=slot) for slot in slots.waiting]


def conflict_name(name: str, text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    stem = name.removeprefix("projects/").removesuffix(".md").replace("/", "-")
    return f"conflict-{stem}-{digest}.md"


def unsettled(state: sync_state.State) -> list[Path]:
    return [
        Path(path) for path in dict.fromkeys(p for _, p in state.conflicts) if os.path.exists(path)
    ]


def record(project: Project, summary: str, *, ok: bool) -> None:
    """The caller holds the lock of the sync folder."""
    data = {"format": 1, "time": f"{datetime.now():%Y-%m-%d %H:%M}", "ok": ok, "summary": summary}
    with suppress(FileError):
        writing.overwrite(
            sync_state.folder(project) / "last.json", json.dumps(data).encode(), durable=False
        )


def last(project: Project) -> LastSync | None:
    with suppress(FileError, ValueError, LookupError, TypeError):
        data = json.loads(read_bytes(sync_state.folder(project) / "last.json") or b"")
        return LastSync(str(data["time"]), bool(data["ok"]), str(data["summary"]))
    return None
