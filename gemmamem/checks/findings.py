"""Makes findings."""

from pathlib import Path

from gemmamem.model import Finding

_ERRORS = ("secret", "unreadable", "conflict-markers", "broken-import")


def finding(code: str, file: Path, line: int | None, message: str) -> Finding:
    return Finding(
        code=code,
        severity="error" if code in _ERRORS else "warning",
        file=file,
        line=line or 1,
        message=message,
    )
