"""How the last extraction went. It runs in the background, so `stats` reports the outcome."""

import json
from contextlib import suppress
from datetime import datetime

from gemmamem.disk import writing
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.markdown.stamps import format_time
from gemmamem.project.home import Home

_FILE = "extraction.json"


def record(home: Home, outcome: str, *, ok: bool) -> None:
    text = json.dumps({"time": format_time(datetime.now()), "ok": ok, "outcome": outcome})
    with suppress(FileError):
        home.prepare_data()
        writing.rewrite(home.data / _FILE, lambda _: text, _FILE, writing.PRIVATE)


def last(home: Home) -> str | None:
    with suppress(FileError, ValueError, LookupError, TypeError):
        data = json.loads(read_bytes(home.data / _FILE) or b"")
        return f"{data['time']}, {'' if data['ok'] else 'failed: '}{data['outcome']}"
    return None


def failed(home: Home) -> bool:
    return (last(home) or "").partition(", ")[2].startswith("failed: ")
