"""Reads the MCP memory server's JSON lines: entities with observations, and relations."""

import json
import re
from typing import Any

from gemmamem import limits
from gemmamem.errors import FileError
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.lines import one_line
from gemmamem.markdown.stamps import NO_STAMP
from gemmamem.transfer.readers.interface import InputFile, Note, Notes

_FIRST_LINE = re.compile(r'\s*\{[^\r\n]*"type"\s*:\s*"(?:entity|relation)"')


def is_graph(start: str) -> bool:
    """Tell the format by the start of a file: the server once named it memory.json."""
    return bool(_FIRST_LINE.match(start))


def read_graph(file: InputFile) -> Notes:
    """Return a note for each observation and each relation."""
    notes: list[Note] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", file.text)):
        try:
            facts = _facts(json.loads(line)) if line.strip() else []
        except (ValueError, RecursionError, LookupError, TypeError):
            cause = "is not an entity or a relation, as the MCP memory server writes them."
            raise FileError(file.name, cause, number + 1) from None
        if len(notes) + len(facts) > limits.IMPORT_NOTES:
            raise FileError(file.name, f"has more than the limit of {limits.IMPORT_NOTES:,} facts.")
        for fact in facts:
            text = one_line(fact).encode(errors="replace").decode()
            notes.append(Note(number, Entry.from_fact(text, NO_STAMP)))
    return Notes(notes)


def _facts(record: Any) -> list[str]:
    if record["type"] == "relation":
        verb = _text(record["relationType"]).replace("_", " ")
        return [f"{_text(record['from'])} {verb} {_text(record['to'])}"]
    observations = record.get("observations") or []
    if record["type"] != "entity" or not isinstance(observations, list):
        raise TypeError
    name, kind = _text(record["name"]), _text(record.get("entityType") or "")
    subject = f"{name} ({kind})" if kind else name
    if len(subject) > limits.FACT_CHARACTERS:
        raise ValueError
    if not observations:
        return [subject]
    return [f"{subject}: {_text(said)}" for said in observations[: limits.IMPORT_NOTES + 1]]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value
