"""Keeps callers from queueing behind a database that has stopped answering."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gemmamem.errors import UnavailableError

_GRACE = 1.0  # Seconds in which a database that is back will have answered.


class Outage:
    """Lets one caller at a time try a database that is down, and refuses the rest.

    Otherwise each would wait out its own timeout, and a server has only so many threads.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._is_down = False
        self._tried_since: float | None = None

    def begin(self) -> None:
        with self._changed:
            self._is_down = True

    def end(self) -> None:
        with self._changed:
            self._is_down = False
            self._changed.notify_all()

    @contextmanager
    def admitted(self) -> Iterator[None]:
        """Run the block, unless the database is down and another caller is trying it."""
        with self._changed:
            if self._is_down and self._tried_since is not None:
                left = self._tried_since + _GRACE - time.monotonic()
                if not self._changed.wait_for(lambda: not self._is_down, left):
                    raise UnavailableError("The PostgreSQL database is unavailable (no answer).")
            is_trial = self._is_down
            if is_trial:
                self._tried_since = time.monotonic()
        try:
            yield
        finally:
            if is_trial:
                with self._changed:
                    self._tried_since = None
