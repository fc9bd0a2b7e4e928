"""Reads the three kinds of file that can be imported. A bad entry is named."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from gemmamem import limits
from gemmamem.disk.reading import decode
from gemmamem.errors import FileError, RefusedError
from gemmamem.memories.adding import vetted
from gemmamem.text.dates import parse_date
from gemmamem.text.document import Document, Item
from gemmamem.text.entries import Entry
from gemmamem.text.escapes import disarm
from gemmamem.text.facts import clean_category, clean_fact, is_category
from gemmamem.text.stamps import Stamp, split_stamp
from gemmamem.transfer.exporting import FORMAT

T = TypeVar("T")


class Incoming(NamedTuple):
    """An entry, and where our own export says that it was."""

    entry: Entry
    archived: bool = False
    scope: str | None = None
    file: str | None = None
    user: str | None = None
    ignored: bool = False  # Git ignored its file.


def parse(data: bytes, name: str, *, allow_secret: bool) -> list[Incoming]:
    suffix = name.lower().rpartition(".")[2]
    looks_like_json = data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"[", b"{")
    if suffix != "json" and (suffix in ("md", "markdown") or not looks_like_json):
        document = Document(decode(data, name), name, whole=True)
        if document.conflict:
            raise document.conflict
        places = [f"{name}:{item.lines.start + 1}" for item in document.items]
        return _each(document.items, places, lambda item: _bullet(item, allow_secret))
    try:
        loaded = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise FileError(name, f"is not valid JSON: {error}.") from None
    ours = isinstance(loaded, dict) and "memories" in loaded
    if ours and loaded.get("format") != FORMAT:
        cause = f"has format {loaded.get('format')!r}, and this gemmamem reads format {FORMAT}."
        raise FileError(name, cause)
    records = loaded["memories"] if ours else _gemma_records(loaded)
    if not isinstance(records, list):
        raise FileError(name, "does not hold a list of memories.")
    places = [f"{name}, entry {number + 1}" for number in range(len(records))]
    if ours:
        return _each(records, places, lambda record: _ours(record, loaded, allow_secret))
    return _each(records, places, lambda record: _gemma(record, allow_secret))


def _each(records: Sequence[T], places: list[str], read: Callable[[T], Incoming]) -> list[Incoming]:
    found, problems = [], []
    for record, place in zip(records, places, strict=True):
        try:
            found.append(read(record))
        except RefusedError as error:
            problems.append(f"{place}: {error}")
    if problems:
        if len(problems) > 10:
            problems[10:] = [f"And {len(problems) - 10:,} more."]
        raise RefusedError("\n".join([*problems, "Nothing was imported."]))
    return found


def _field(record: Any, key: str, kind: type[T]) -> T | None:
    if not isinstance(record, dict):
        raise RefusedError("It is not a JSON object.")
    value = record.get(key)
    if value is not None and not isinstance(value, kind):
        expected = {str: "a string", bool: "true or false", list: "a list"}[kind]
        raise RefusedError(f'"{key}" must be {expected}.')
    return value


def _fact(record: Any, key: str) -> str:
    if (text := _field(record, key, str)) is None:
        raise RefusedError(f'It has no "{key}".')
    return text


def _bullet(item: Item, allow_secret: bool) -> Incoming:
    entry = item.entry
    allowed = allow_secret or entry.stamp.allowed
    stamp = vetted(clean_fact(entry.text), entry.stamp, allow_secret=allowed)
    return Incoming(Entry.from_markdown(disarm(entry.body), stamp))


def _gemma_records(loaded: Any) -> Any:
    """PowerShell writes a list of one as a bare object, and some lists inside a wrapper."""
    if isinstance(loaded, dict):
        return loaded["value"] if set(loaded) == {"value", "Count"} else [loaded]
    return loaded


def _gemma(record: Any, allow_secret: bool) -> Incoming:
    if isinstance(record, dict):
        record = {key.strip().lower(): value for key, value in record.items()}
    fact = clean_fact(_fact(record, "fact"))
    typed = "".join(c if is_category(c) else " " for c in _field(record, "category", str) or "")
    category = clean_category(" ".join(typed.lower().split())[: limits.CATEGORY_CHARACTERS])
    stamp = Stamp(parse_date(_field(record, "date", str) or ""), category)
    return Incoming(Entry.from_fact(fact, vetted(fact, stamp, allow_secret=allow_secret)))


def _ours(record: Any, export: Any, allow_secret: bool) -> Incoming:
    text = _fact(record, "text")
    stamp = Stamp(
        created=parse_date(_field(record, "created", str) or ""),
        category=clean_category(_field(record, "category", str)),
        auto=_field(record, "source", str) == "automatic",
        pinned=bool(_field(record, "pinned", bool)),
        unknown=tuple(map(str, _field(record, "stamp_words", list) or ())),
    )
    stamp = vetted(text, stamp, allow_secret=allow_secret or bool(_field(record, "allowed", bool)))
    if split_stamp(stamp.comment())[1] != stamp or not stamp.comment().isprintable():
        raise RefusedError('"stamp_words" would not read back from a stamp.')
    markdown = (_field(record, "markdown", str) or "").encode(errors="replace").decode()
    entry = Entry.from_markdown(markdown, stamp)
    # If "text" was edited after the export, it wins over "markdown".
    if not markdown.strip() or entry.text != text or re.search(r"[\x00-\x08\x0d-\x1f]", markdown):
        entry = Entry.from_fact(clean_fact(text), stamp)
    scope, file = (_field(record, key, str) for key in ("scope", "file"))
    archived = bool(_field(record, "archived", bool))
    return Incoming(
        entry,
        archived,
        scope,
        file,
        _field(export, "user", str),
        bool(_field(record, "ignored", bool)),
    )
