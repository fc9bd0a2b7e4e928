"""Tells the user how to install an optional package that is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from gemmamem.errors import SettingsError


def hint(extra: str) -> str:
    return (
        f"This needs the {extra} extra, gemmamem[{extra}]. In a clone, run "
        f'`pip install ".[{extra}]"`, or `pipx install --force ".[{extra}]"` if you use pipx.'
    )


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Turn a failed import of an extra's packages into a one-line hint."""
    try:
        yield
    except ImportError as error:
        raise SettingsError(hint(extra)) from error
