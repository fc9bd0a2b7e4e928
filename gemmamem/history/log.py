"""The file of changes: a header, then a line for each change, oldest first.

A line is a CRC-32 and JSON. It is written before the memory files are, and gets its line end after
them, so a last line without one tells of a write that may not have finished.

The paths in the log are corrected when the home or a checkout has moved.
"""

import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import dropwhile
from pathlib import Path
from typing import Any, BinaryIO

from gemmamem.disk import open_files, writing
from gemmamem.disk.erase_failures import REMOVE_IT, EraseFailures
from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import FileError
from gemmamem.history.baselines import Baselines
from gemmamem.history.records import Record
from gemmamem.history.relocation import RecordedCheckout, home_of, relocated
from gemmamem.project.project import Project

FORMAT = 2
_EXPIRY_SLACK = 3600  # Seconds that an expired line may stay, so that rewrites are rare.
_NO_LIMIT = 1 << 62


class Log:
    """Reads, appends to and repairs the file of changes. The caller holds the lock of `folder`."""

    def __init__(self, project: Project, folder: Path) -> None:
        self._project, self._path = project, folder / "changes.log"
        self._oldest = time.time() - project.settings.history_days * 86400
        self._home = [str(project.home.path), str(real(project.home.path))]
        self.checkout = RecordedCheckout(project)
        self.last = 0
        self.unfinished: Record | None = None
        if os.path.lexists(self._path) and not self._path.is_file():
            self._path.rename(self._announce_damaged_copy())
        if self._path.exists():
            self._open()
        erase_set_aside(folder, self._oldest)

    def _open(self) -> None:
        """Read the header and the last change, and repair or expire the log if need be.

        Look only at the two ends, so that a write costs the same however long the log is.
        """
        with self._path.open("rb") as file:
            header, first = _decoded(file.readline()), file.readline()
            last = _last_line(file) if first else b""
        if isinstance(header, dict) and header["format"] > FORMAT:
            raise FileError(self._path, f"has format {header['format']}. Upgrade gemmamem.")
        oldest, newest = _decoded(first), _decoded(last)
        if isinstance(header, dict) and header.get("home") != self._home:
            self._relocate(header)
            self._open()
            return
        if not isinstance(header, dict) or (first and not (oldest and newest)):
            self._repair()
            return
        self.last = max(header["last"], newest[0] if first else 0)
        if first and not last.endswith(b"\n"):
            self.unfinished = Record.from_json(newest)
        elif first and oldest[1] < self._oldest - _EXPIRY_SLACK:
            with suppress(open_files.InUseError):  # Expiry can wait for the next write.
                self._store(list(dropwhile(self._has_expired, self._lines())))

    def _relocate(self, header: dict[str, Any]) -> None:
        """Rewrite the paths for this home, or an undo would write to the old one."""
        home, lines = self._project.home, self._read().split(b"\n")[1:]
        records = {line: Record.from_json(row) for line in lines if (row := _decoded(line))}
        old = Path(header["home"][1]) if "home" in header else home_of(records.values())
        moved = cache(lambda file: relocated(file, old, home))
        baselines = Baselines(self._path.parent)
        for baseline in list(baselines):
            if (file := moved(baseline.file)) != baseline.file:
                baselines.put(baseline._replace(file=file))
                baselines.drop(baseline.file)
        for number, line in enumerate(lines):
            if record := records.get(line):
                files = [change._replace(file=moved(change.file)) for change in record.files]
                lines[number] = _encoded(record._replace(files=files))
        self.last = header["last"]
        writing.overwrite(self._path, b"\n".join([self._header(), *lines]))

    def _header(self) -> bytes:
        return _encoded({"format": FORMAT, "last": self.last, "home": self._home})

    def newest_first(self, holding: str = "") -> Iterator[Record]:
        """Yield the finished changes that have not expired. `holding` skips lines unparsed."""
        data, wanted, repaired = self._read(), holding.encode(), False
        end = data.rfind(b"\n")
        while (start := data.rfind(b"\n", 0, max(end, 0)) + 1) > 0:
            line, end = data[start:end], start - 1
            if wanted not in line:
                continue
            if not (row := _decoded(line)):
                if not repaired:
                    self._repair()
                repaired = True
            elif row[1] >= self._oldest:
                record = Record.from_json(row)
                yield self.checkout.with_current_paths(record) if record.checkout else record

    def begin(self, record: Record) -> Record:
        """Give `record` its number, and put it on the disk as unfinished."""
        if not self._path.exists():
            self._store([])
        record = self.checkout.with_checkout(record)._replace(number=self.last + 1)
        self._append(_encoded(record), durable=True)
        self.last, self.unfinished = record.number, record
        return record

    def finish(self) -> None:
        """Mark the unfinished change as done."""
        self._append(b"\n", durable=False)
        self.unfinished = None

    def settle(self, record: Record | None) -> None:
        """Put `record` in the place of the unfinished one."""
        self._store([*self._lines(), *([_encoded(record)] if record else [])])

    def rewrite(
        self, oldest_first: Iterable[Record], failures: EraseFailures | None = None
    ) -> None:
        """Replace the log with these changes, and leave no trace of any other."""
        erase_set_aside(self._path.parent, failures=failures)
        self._store(list(map(_encoded, oldest_first)))

    def _read(self) -> bytes:
        return read_bytes(self._path, limit=_NO_LIMIT) or b""

    def _lines(self) -> list[bytes]:
        return self._read().split(b"\n")[1:-1]

    def _has_expired(self, line: bytes) -> bool:
        return bool(row := _decoded(line)) and row[1] < self._oldest

    def _announce_damaged_copy(self) -> Path:
        """Return a new path for the damaged log, and warn that it is set aside there."""
        path = self._path.with_name(f"damaged-{time.time_ns()}.log")
        self._project.warn(
            f"The history was damaged, and is set aside as {self._project.show(path)}. "
            "The changes that could be read are kept."
        )
        return path

    def _repair(self) -> None:
        data = self._read()
        writing.overwrite(self._announce_damaged_copy(), data)
        rows = {line: _decoded(line) for line in data.split(b"\n")[:-1]}
        good = {line: row[0] for line, row in rows.items() if isinstance(row, list)}
        headers = [row["last"] for row in rows.values() if isinstance(row, dict)]
        self.last = max([self.last, *headers, *good.values()])
        self._store(list(good))

    def _store(self, lines: list[bytes]) -> None:
        writing.overwrite(self._path, b"\n".join([self._header(), *lines, b""]))
        self.unfinished = None

    def _append(self, data: bytes, *, durable: bool) -> None:
        size = self._path.stat().st_size
        try:
            with self._path.open("ab") as file:
                file.write(data)
                file.flush()
                if durable:
                    os.fsync(file.fileno())
        except OSError as error:
            with suppress(OSError):
                os.truncate(self._path, size)
            raise FileError(self._path, f"cannot be written: {error.strerror}.") from error


def erase_set_aside(
    folder: Path, before: float = float("inf"), failures: EraseFailures | None = None
) -> None:
    """Erase the damaged logs that were set aside `before` a time.

    A file that is in use stays until the next time, and is noted in `failures`.
    """
    failures = failures or EraseFailures()
    for path in folder.iterdir():
        if path.name.startswith("damaged-") and path.lstat().st_mtime < before:
            if path.is_dir() and not path.is_symlink():
                from shutil import rmtree  # It loads three compressors, and few calls come here.

                rmtree(path)
            else:
                with failures.collect(REMOVE_IT):
                    open_files.remove(path)


def _last_line(file: BinaryIO) -> bytes:
    size, length = file.seek(0, os.SEEK_END), 4096
    while True:
        file.seek(max(size - length, 0))
        tail = file.read()
        if (start := tail.rfind(b"\n", 0, -1)) >= 0 or length >= size:
            return tail[start + 1 :]
        length *= 8


def _encoded(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    data = text.encode(errors="surrogatepass")
    return b"%08x %s" % (zlib.crc32(data), data)


def _decoded(line: bytes) -> Any:
    """Return the value of a line, or None if it is damaged."""
    data = line[9:].removesuffix(b"\n")
    return json.loads(data) if data and line[:9] == b"%08x " % zlib.crc32(data) else None
