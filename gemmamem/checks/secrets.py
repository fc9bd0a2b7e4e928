"""Finds the credentials in a memory file that the user has not allowed."""

from contextlib import suppress
from typing import NamedTuple

from gemmamem.errors import FileError
from gemmamem.text.credentials import find_credentials
from gemmamem.text.document import Document
from gemmamem.text.lines import line_number


class Secret(NamedTuple):
    kind: str
    value: str
    line: int  # From one.


def secrets_in(text: str, *, whole: bool = False) -> list[Secret]:
    found = [
        Secret(kind, text[start:end], line_number(text, start))
        for kind, start, end in find_credentials(text)
    ]
    allowed: set[int] = set()
    with suppress(FileError):
        document = Document(text if found else "", "", whole=whole)
        spans = [item.lines for item in document.items if item.entry.stamp.allowed]
        allowed = {line + 1 for span in (*spans, *document.generated) for line in span}
    return [secret for secret in found if secret.line not in allowed]
