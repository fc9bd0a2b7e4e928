"""Keeps callers from queueing behind a database that has stopped answering."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gemmamem.errors import UnavailableError

_GRACE = 1.0  # Seconds in which a database that is back will have answered.


class Outage:
    """While one lasts, one caller at a time tries the database, and the rest are refused.

    Otherwise each would wait out its own timeout, and a server has only so many threads.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._lasts = False
        self._tried_since: float | None = None

    def begin(self) -> None:
        with self._changed:
            self._lasts = True

    def end(self) -> None:
        with self._changed:
            self._lasts = False
            self._changed.notify_all()

    @contextmanager
    def admitted(self) -> Iterator[None]:
        with self._changed:
            if self._lasts and self._tried_since is not None:
                left = self._tried_since + _GRACE - time.monotonic()
                if not self._changed.wait_for(lambda: not self._lasts, left):
                    raise UnavailableError("The PostgreSQL database is unavailable (no answer).")
            is_trial = self._lasts
            if is_trial:
                self._tried_since = time.monotonic()
        try:
            yield
        finally:
            if is_trial:
                with self._changed:
                    self._tried_since = None
