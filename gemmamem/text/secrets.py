"""Finds the credentials in a memory file that the user has not allowed."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from gemmamem.errors import FileError
from gemmamem.text.credentials import find_credentials
from gemmamem.text.document import Document


class Secret(NamedTuple):
    kind: str
    value: str
    line: int  # From one.


def secrets_in(text: str, *, whole: bool = False) -> list[Secret]:
    """Search all of a file's text but what we generated."""
    found = _found(text.replace("\r\n", "\n").replace("\r", "\n"))
    with suppress(FileError):
        if found:
            return _unallowed(found, Document(text, "", whole=whole))
    return found


def visible_secrets(document: Document) -> list[Secret]:
    """Search the lines that go into a merged document."""
    found = _found("\n".join(document.visible))
    return _unallowed(found, document) if found else []


def _found(text: str) -> list[Secret]:
    secrets, line, done = [], 1, 0
    for kind, start, end in find_credentials(text):
        line, done = line + text.count("\n", done, start), start
        secrets.append(Secret(kind, text[start:end], line))
    return secrets


def _unallowed(secrets: Iterable[Secret], document: Document) -> list[Secret]:
    spans = [item.lines for item in document.items if item.entry.stamp.allowed]
    allowed = {line + 1 for span in (*spans, *document.generated) for line in span}
    return [secret for secret in secrets if secret.line not in allowed]
