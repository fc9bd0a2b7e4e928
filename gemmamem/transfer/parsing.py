"""Parses one file to import: our export, Gemma CLI's JSON, another tool's file or Markdown."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gemmamem import limits
from gemmamem.credentials import find_credentials
from gemmamem.disk.reading import check_size, decode_input
from gemmamem.errors import FileError, RefusedError
from gemmamem.markdown.entry import Entry, clean_fact
from gemmamem.markdown.labels import Labels, clean_category, parse_date
from gemmamem.markdown.lines import one_line
from gemmamem.markdown.stamps import Stamp, format_time, is_category, split_stamp
from gemmamem.memories.adding import checked_stamp
from gemmamem.model.reports import LeftOut
from gemmamem.project.files import archive_name
from gemmamem.project.private import FILE_NAME
from gemmamem.state.imports import Origin
from gemmamem.transfer.exporting import FORMAT
from gemmamem.transfer.facts import read_markdown
from gemmamem.transfer.readers.graph import is_graph, read_graph
from gemmamem.transfer.readers.interface import InputFile, Note, Notes, Reader
from gemmamem.transfer.readers.rules_and_topics import is_tool_file, read_any_markdown

MARKDOWN = (".md", ".mdc", ".markdown")
_PRIVATE_FILES = (FILE_NAME, archive_name(FILE_NAME))
_SNIFFED = 4096
T = TypeVar("T")


class Incoming(NamedTuple):
    """An entry to import, and where it belongs if its source says so."""

    entry: Entry
    archived: bool = False
    scope: str | None = None
    file: str | None = None
    user: str | None = None
    ignored: bool = False  # Git ignored its file.
    is_backup: bool = False  # It comes from our own export.
    origin: Origin | None = None


class Parsed(NamedTuple):
    """What one file holds."""

    incoming: list[Incoming]
    left_out: Sequence[LeftOut] = ()
    exported_from: Any = None  # What our own export says of its project.
    is_tool_file: bool = False
    imports: Sequence[str] = ()  # The `@path` imports, which are not followed.
    is_json: bool = False
    problems: Sequence[str] = ()  # A sentence for each entry that is left out.


def parse(data: bytes, name: str, path: Path, *, allow_secret: bool, prose: bool) -> Parsed:
    """Tell the format of a file, and return its entries. A bad entry is named in the error."""
    suffix = path.suffix.lower()
    looks_like_json = data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"[", b"{")
    if suffix in (".jsonl", ".ndjson") or is_graph(decode_input(data[:_SNIFFED], name, "replace")):
        return _parse_tool_file(
            read_graph, InputFile(plain_text(data, name), name, path), allow_secret
        )
    if suffix == ".json" or (looks_like_json and suffix not in MARKDOWN):
        return _parse_json(data, name, allow_secret)
    file = InputFile(plain_text(data, name), name, path)
    if is_tool_file(file):
        return _parse_tool_file(read_any_markdown, file, allow_secret)
    found = read_markdown(file.text, name, prose=prose, is_private=path.name in _PRIVATE_FILES)
    incoming = _each_note(found, name, lambda note: _checked(note.entry, allow_secret))
    return Parsed(incoming, found.left_out)


def plain_text(data: bytes, name: str) -> str:
    """Decode a text file, and refuse one that is binary or too long."""
    text = decode_input(data, name)
    if "\0" in text:
        raise FileError(name, "holds NUL bytes, so it is not plain text. Save it as UTF-8.")
    check_size(len(text.encode()), name)  # It all goes to one memory file.
    if line_count(text) > limits.IMPORT_LINES:
        raise FileError(name, f"has more than the limit of {limits.IMPORT_LINES:,} lines.")
    return text


def line_count(text: str) -> int:
    return max(text.count("\n"), text.count("\r"))


def from_note(note: Note, modified: float, *, allow_secret: bool) -> Incoming:
    """Return a reader's note as it is stored, dated as its file is, or refuse it."""
    stamp = note.entry.stamp
    stamp = stamp._replace(created=stamp.created or format_time(datetime.fromtimestamp(modified)))
    return _checked(note.entry.restamped(stamp), allow_secret)._replace(archived=note.archived)


def _parse_tool_file(read: Reader, file: InputFile, allow_secret: bool) -> Parsed:
    check_size(len(file.text), file.name, limits.IMPORT_NOTE_BYTES)
    found, modified = read(file), file.path.stat().st_mtime
    incoming = _each_note(
        found, file.name, lambda note: from_note(note, modified, allow_secret=allow_secret)
    )
    return Parsed(
        incoming, found.left_out, is_tool_file=True, imports=[path for path, _ in found.imports]
    )


def _check_count(number: int, name: str, *, is_export: bool) -> None:
    if number > (most := limits.EXPORTED_ENTRIES if is_export else limits.IMPORT_ENTRIES):
        raise FileError(name, f"has more than the limit of {most:,} entries. Split it.")


def _check_room(records: list[Any], name: str) -> None:
    """Refuse more text than its memory file could hold, before any of it is examined."""
    sizes: Counter[str] = Counter()
    for record in records:
        if isinstance(record, dict):
            file = str([record.get(key) for key in ("scope", "file", "archived")])
            texts = (value for key, value in record.items() if key.lower() in ("text", "fact"))
            sizes[file] += sum(len(text) for text in texts if isinstance(text, str))
    check_size(max(sizes.values(), default=0), f"What {name} holds for one memory file")


def _parse_json(data: bytes, name: str, allow_secret: bool) -> Parsed:
    # An entry takes a bracket or two, and the rest is room for those in its text.
    _check_count((data.count(b"{") + data.count(b"[")) // 8, name, is_export=True)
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
    _check_count(len(records), name, is_export=ours)
    _check_room(records, name)
    places = [f"{name}, entry {number + 1}" for number in range(len(records))]
    if ours:
        incoming = _each(records, places, lambda record: _from_export(record, loaded))
        return _restorable(incoming, places, allow_secret)._replace(
            exported_from=loaded.get("project")
        )
    incoming = _each(records, places, lambda record: _from_gemma(record, allow_secret))
    return Parsed(incoming, is_json=True)


def _restorable(incoming: list[Incoming], places: list[str], allow_secret: bool) -> Parsed:
    """Leave out the entries of an export that hold a credential or a control character.

    An export holds all that was typed into the files, and one entry must not stop the rest.
    """
    kept, problems = [], []
    for member, place in zip(incoming, places, strict=True):
        entry = member.entry
        found = find_credentials(" ".join([*entry.under, entry.text, entry.comment]))
        if found and not (allow_secret or entry.stamp.allowed):
            problems.append(f"{place} ({entry.id}) holds what looks like {found[0].kind}.")
        elif re.search(r"[\x00-\x08\x0e-\x1b\x7f]", " ".join([*entry.under, entry.body])):
            problems.append(f"{place} ({entry.id}) holds a control character.")
        else:
            stamp = entry.stamp._replace(allowed=entry.stamp.allowed or bool(found))
            kept.append(member._replace(entry=entry.restamped(stamp)))
    return Parsed(kept, is_json=True, problems=problems)


def _each_note(found: Notes, name: str, read: Callable[[Note], Incoming]) -> list[Incoming]:
    return _each(found.notes, [f"{name}:{note.line + 1}" for note in found.notes], read)


def _each(records: Sequence[T], places: list[str], read: Callable[[T], Incoming]) -> list[Incoming]:
    """Read each record. If any is refused, raise one error that names their places."""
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


def _checked(entry: Entry, allow_secret: bool) -> Incoming:
    """Refuse an entry with a credential in its fact, its headings or its stamp's words."""
    said = " ".join([*entry.under, clean_fact(entry.text), *entry.stamp.unknown])
    stamp = checked_stamp(said, entry.stamp, allow_secret=allow_secret or entry.stamp.allowed)
    return Incoming(entry.restamped(stamp))


def _gemma_records(loaded: Any) -> Any:
    """Return the list of records, which PowerShell may write as a bare object or in a wrapper."""
    if isinstance(loaded, dict):
        return loaded["value"] if set(loaded) == {"value", "Count"} else [loaded]
    return loaded


def _from_gemma(record: Any, allow_secret: bool) -> Incoming:
    if isinstance(record, dict):
        record = {key.strip().lower(): value for key, value in record.items()}
    fact = clean_fact(_fact(record, "fact"))
    typed = "".join(
        sign if is_category(sign) else " " for sign in _field(record, "category", str) or ""
    )
    category = clean_category(" ".join(typed.lower().split())[: limits.CATEGORY_CHARACTERS])
    stamp = Stamp(parse_date(_field(record, "date", str) or ""), category)
    return Incoming(Entry.from_fact(fact, checked_stamp(fact, stamp, allow_secret=allow_secret)))


def _from_export(record: Any, export: Any) -> Incoming:
    text = _fact(record, "text")
    entry = _from_markdown(record, stamp := _stamp(record))
    if entry is None or entry.text != text:  # If "text" was edited after the export, it wins.
        entry = Entry.from_fact(clean_fact(text), stamp)
    entry = entry.with_under(list(filter(None, map(one_line, _words(record, "under")))))
    scope, file = (_field(record, key, str) for key in ("scope", "file"))
    archived = bool(_field(record, "archived", bool))
    return Incoming(
        entry,
        archived,
        scope,
        file,
        _field(export, "user", str),
        bool(_field(record, "ignored", bool)),
        is_backup=True,
    )


def _words(record: Any, key: str) -> list[str]:
    return [str(word).encode(errors="replace").decode() for word in _field(record, key, list) or ()]


def _stamp(record: Any) -> Stamp:
    """Return a record's stamp. Labels that were typed come back as they were, past our limits."""
    category, cues = _field(record, "category", str), _words(record, "cues")
    stamp = Stamp(
        created=parse_date(_field(record, "created", str) or ""),
        category=category.lower()
        if category and is_category(category)
        else clean_category(category),
        auto=_field(record, "source", str) == "automatic",
        pinned=bool(_field(record, "pinned", bool)),
        allowed=bool(_field(record, "allowed", bool)),
        unknown=tuple(_words(record, "stamp_words")),
        cues=tuple(" ".join(cues).replace(",", " ").split()),
        when=tuple(filter(None, map(one_line, _words(record, "when")))),
    )
    stamp = Labels(expires=_field(record, "expires", str)).on(stamp, datetime.now())
    return _read_back(stamp) if stamp.needs_date else stamp


def _from_markdown(record: Any, stamp: Stamp) -> Entry | None:
    markdown = (_field(record, "markdown", str) or "").encode(errors="replace").decode()
    return (
        Entry.from_markdown(markdown, stamp) if markdown.strip() and "\r" not in markdown else None
    )


def _read_back(stamp: Stamp) -> Stamp:
    """Return `stamp` as a file would give it back, or refuse it if words would be lost.

    Release 0.1.0 exported an expiry or cues that someone had typed as unknown words.
    """
    comment = stamp.comment()
    stamp = split_stamp(comment)[1]
    same = sorted(stamp.comment().lower().split()) == sorted(comment.lower().split())
    if not same or not comment.isprintable():
        raise RefusedError('"cues", "when" or "stamp_words" would not read back from a stamp.')
    return stamp
