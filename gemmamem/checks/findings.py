"""Makes findings."""

from pathlib import Path

from gemmamem.model import Finding

_ERRORS = ("secret", "unreadable", "conflict-markers", "broken-import")
_GUESSES = (
    "loose-text",
    "similar",
    "misfiled",
    "stale-path",
    "stale-script",
    "stale-target",
    "stale-symbol",
)


def is_certain(found: Finding) -> bool:
    """Tell a fact about a file from a guess at what a memory means, which no build may fail on."""
    return found.code not in _GUESSES


def finding(code: str, file: Path, line: int | None, message: str) -> Finding:
    return Finding(
        code=code,
        severity="error" if code in _ERRORS else "warning",
        file=file,
        line=line or 1,
        message=message,
    )
