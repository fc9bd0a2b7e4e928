"""Each global and private file as we last saw it, to tell what another program did to it."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.credentials import RULES_VERSION
from gemmamem.disk import open_files, writing
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.history.records import File
from gemmamem.limits import DOCUMENT_BYTES
from gemmamem.markdown.redaction import without_credentials

FORMAT = 1


class Baseline(NamedTuple):
    file: File
    as_of: int  # The newest change that the text includes.
    text: str  # Without credentials.


class Baselines:
    """The baseline files in one folder.

    The caller holds the lock of `folder`. A damaged baseline counts as none.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __iter__(self) -> Iterator[Baseline]:
        return filter(None, map(self._read, sorted(self._folder.glob("*.baseline"))))

    def get(self, file: File) -> Baseline | None:
        return self._read(self._path(file))

    def put(self, baseline: Baseline) -> None:
        _write(self._path(baseline.file), baseline)

    def drop(self, file: File) -> None:
        try:
            open_files.remove(self._path(file))
        except open_files.InUseError as error:
            try:
                os.truncate(self._path(file), 0)  # Most readers allow that much.
            except OSError:
                raise error from None

    def _path(self, file: File) -> Path:
        return self._folder / f"{hashlib.sha256(os.fsencode(file.path)).hexdigest()[:16]}.baseline"

    def _read(self, path: Path) -> Baseline | None:
        """Read a baseline. One that older rules took for clean is cleaned, and stored again."""
        with suppress(FileError, ValueError, LookupError, TypeError):
            data = read_bytes(path, limit=DOCUMENT_BYTES)
            if data is None:
                return None
            first, _, text = data.partition(b"\n")
            header = json.loads(first)
            if (header["format"], header["crc"]) == (FORMAT, zlib.crc32(text)):
                baseline = Baseline(File(*header["file"]), int(header["as_of"]), text.decode())
                if header.get("rules") != RULES_VERSION:
                    baseline = baseline._replace(text=without_credentials(baseline.text))
                    with suppress(FileError):
                        _write(path, baseline)
                return baseline
        with suppress(OSError):
            path.unlink()
        return None


def _write(path: Path, baseline: Baseline) -> None:
    data = baseline.text.encode()
    header = {"format": FORMAT, "file": baseline.file, "as_of": baseline.as_of}
    first = json.dumps(header | {"crc": zlib.crc32(data), "rules": RULES_VERSION}).encode()
    writing.overwrite(path, first + b"\n" + data, durable=False)
