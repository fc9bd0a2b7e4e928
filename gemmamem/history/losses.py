"""Finds, as a chat starts, what other programs took out and the person has not been told of."""

from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from gemmamem.disk import json_state
from gemmamem.errors import FileError
from gemmamem.history import recorder
from gemmamem.history.records import OUTSIDE, File, Record, memory_of
from gemmamem.model.core import Memory
from gemmamem.project import discovery
from gemmamem.project.project import Project

_FEWEST_TO_WARN_OF = 3  # Fewer lost memories draw a warning only if one is pinned.


class Loss(NamedTuple):
    """The memories that went in one change by another program."""

    change: int
    memories: list[Memory]


def take_unreported(project: Project) -> list[Loss]:
    """Return the losses that are worth a warning, newest first. None is returned twice."""
    with recorder.opened(project) as history:
        if history is None:
            return []
        history.record_external_edits()
        path = recorder.folder(project) / recorder.TOLD_FILE
        told = json_state.read_or_none(path, _times_told) or {}
        records = filter(
            recorder.project_record_test(history), history.log.newest_first(f'"{OUTSIDE}"')
        )
        new = [
            record
            for record in records
            if record.actor == OUTSIDE and record.time > told.get(record.files[0].file.path, 0)
        ]
        if new:
            told |= {record.files[0].file.path: record.time for record in reversed(new)}
            json_state.write(path, {"format": 1, "until": told})
    losses = _still_missing(project, new)
    memories = [memory for loss in losses for memory in loss.memories]
    return losses if len(memories) >= _FEWEST_TO_WARN_OF or any(m.pinned for m in memories) else []


def _times_told(data: dict[str, Any]) -> dict[str, float]:
    """Return, by path, the time of the newest loss that the person was told of."""
    return {file: float(time) for file, time in data["until"].items()}


def _still_missing(project: Project, records: list[Record]) -> list[Loss]:
    """Return the losses in `records` that the files still show.

    A memory that was reworded, came back, or was moved by hand has not vanished.
    """
    chain = [File.of(source) for source in discovery.chain(project)] if records else []

    @cache
    def ids_in(file: File) -> set[str]:
        with suppress(FileError):
            return {entry.id for entry in recorder.entries_now(file)}
        return set()

    def is_missing(file: File, id: str) -> bool:
        files = [file, *chain]
        return not any(
            id in ids_in(other._replace(archived=archived))
            for other in files
            for archived in (False, True)
        )

    losses = [
        Loss(
            record.number,
            [
                memory_of(file, copy)
                for file, copy in record.removed()
                if not copy.became and is_missing(file, copy.id)
            ],
        )
        for record in records
    ]
    return [loss for loss in losses if loss.memories]
