"""Finds the credentials in a memory file, and takes them out of the text that history stores."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from gemmamem.credentials import WITHHELD, find_credentials, redacted
from gemmamem.errors import FileError
from gemmamem.markdown.document import Document
from gemmamem.markdown.lines import one_line

if TYPE_CHECKING:
    from gemmamem.model.core import Scope


class Secret(NamedTuple):
    kind: str
    value: str
    line: int  # From one.


def secrets_in(text: str, scope: "Scope | None" = None) -> list[Secret]:
    """Search all of a file's text but what we generated."""
    found = _find(text.replace("\r\n", "\n").replace("\r", "\n"))
    with suppress(FileError):
        if found:
            return _without_allowed(found, Document.of(text, "", scope))
    return found


def visible_secrets(document: Document) -> list[Secret]:
    """Search the lines that go into a merged document."""
    found = _find("\n".join(document.visible))
    return _without_allowed(found, document) if found else []


def without_credentials(markdown: str) -> str:
    """Return `markdown` without credentials, even those that a line break or a stamp parts."""
    parts = redacted(markdown).split("\n- ")
    for number, part in enumerate(parts):
        if one_line(part) != part.strip():
            joined = _without_breaks(part)
            for _, start, end in find_credentials(joined):
                words = joined[start:end].split()
                # Of several words, the short ones are labels.
                for word in (word for word in words if len(word) >= 12 or len(words) == 1):
                    parts[number] = parts[number].replace(word, WITHHELD)
    return "\n- ".join(parts)


def revised_without_credentials(markdown: str, clean: str) -> str:
    """Like `without_credentials`, but search only the items that the earlier text `clean` lacks."""
    known = set(clean.split("\n- "))
    new = "\n- ".join(part for part in markdown.split("\n- ") if part not in known)
    return markdown if without_credentials(new) == new else without_credentials(markdown)


def _find(text: str) -> list[Secret]:
    secrets, line, done = [], 1, 0
    for kind, start, end in find_credentials(text):
        line, done = line + text.count("\n", done, start), start
        secrets.append(Secret(kind, text[start:end], line))
    return secrets


def _without_allowed(secrets: Iterable[Secret], document: Document) -> list[Secret]:
    """Drop the secrets in generated text, and in memories that are stamped `allowed`."""
    spans = [item.lines for item in document.items if item.entry.stamp.allowed]
    allowed = {line + 1 for span in (*spans, *document.generated) for line in span}
    return [secret for secret in secrets if secret.line not in allowed]


def _without_breaks(markdown: str) -> str:
    return one_line(re.sub(r"<!--[^<\n]*-->", " ", markdown))
