"""Lends pooled connections to PostgreSQL, and creates or upgrades the schema on first use."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, LiteralString, TypeVar

from gemmamem.errors import GemmamemError, RefusedError, SettingsError, UnavailableError
from gemmamem.extras import needs
from gemmamem.stores.postgres.outages import Outage
from gemmamem.stores.postgres.schema import MIGRATIONS

with needs("postgres"):
    import psycopg
    from psycopg_pool import ConnectionPool, PoolTimeout

T = TypeVar("T")
LOCK = "SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))"

# In seconds. A request may wait out another's timeout before its own: two must fit into 20.
_CONNECT_TIMEOUT = 4
_POOL_TIMEOUT = 5
_LOCK_TIMEOUT = 5
_ANSWER_TIMEOUT = 7

_OPTIONS: dict[str, Any] = {
    "connect_timeout": _CONNECT_TIMEOUT,
    "autocommit": True,  # We begin transactions ourselves, which saves a round trip.
    "client_encoding": "utf8",
    "prepare_threshold": None,  # Behind PgBouncer, each transaction may get another session.
}
_pools_lock = threading.Lock()
_outages: dict[str, Outage] = {}


class _NoAnswerError(psycopg.OperationalError):
    pass


class Connection(psycopg.Connection[Any]):
    """Gives up on a silent server, which neither its own timeouts nor TCP's would notice."""

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        deadline = time.monotonic() + _ANSWER_TIMEOUT
        try:
            return super().wait(gen, *arguments, **{"timeout": _ANSWER_TIMEOUT} | options)
        except psycopg.OperationalError:
            # psycopg has no public class for its timeout, so the clock tells it from other errors.
            if time.monotonic() < deadline:
                raise
            self.close()  # An answer is still due, so a rollback would wait too.
            raise _NoAnswerError from None


_pools: dict[str, ConnectionPool[Connection]] = {}


@contextmanager
def transaction(url: str) -> Iterator[Connection]:
    """Lend a connection in a transaction, which commits when the block ends."""
    with _borrowed(url, begin) as connection:
        yield connection


def look_up(url: str, query: LiteralString, values: Sequence[object]) -> list[Any]:
    """Read in a single round trip. Only the wait for an answer limits that for a lock."""
    with _borrowed(url, lambda connection: connection.execute(query, values)) as cursor:
        return cursor.fetchall()


def begin(connection: Connection) -> Connection:
    """Begin a transaction.

    Nothing is set for the session, which a pooler may hand to another program.
    """
    # A stricter level would take its snapshot before our lock is granted.
    connection.execute(
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{_LOCK_TIMEOUT}s'"
    )
    return connection


@contextmanager
def _borrowed(url: str, first: Callable[[Connection], T]) -> Iterator[T]:
    """Lend a connection to the block, and yield what `first`, which writes nothing, made of it."""
    outage = _outages.get(url) or _outages.setdefault(url, Outage())
    with _translated_errors(), outage.admitted():
        try:
            with ExitStack() as stack:
                yield _start_with_retry(_pool(url), stack, first)
        except (_NoAnswerError, PoolTimeout, psycopg.errors.ConnectionTimeout) as error:
            outage.begin()
            if isinstance(error, _NoAnswerError) and url in _pools:
                _pools[url].drain()  # After a failover, the others would be silent too.
            raise
        except GemmamemError:  # The caller refused something, on the strength of an answer.
            outage.end()
            raise
        outage.end()  # Only now, since a server with a stuck disk still begins transactions.


def _start_with_retry(
    pool: ConnectionPool[Connection], stack: ExitStack, first: Callable[[Connection], T]
) -> T:
    """Return what `first` makes of a connection, trying a second one if the first is broken."""
    connection = stack.enter_context(pool.connection())
    try:
        return first(connection)
    except psycopg.OperationalError:
        if not connection.broken:
            raise
    # The server has restarted. Nothing is written yet, so starting over is safe.
    stack.close()
    pool.drain()
    return first(stack.enter_context(pool.connection()))


@contextmanager
def _translated_errors() -> Iterator[None]:
    """Raise our own errors in place of psycopg's.

    The driver's own messages can quote a fact, or the URL with its password.
    """
    try:
        yield
    except psycopg.DataError:
        raise RefusedError("PostgreSQL cannot store this text.") from None
    except psycopg.Error as error:
        raise UnavailableError(
            f"The PostgreSQL database is unavailable ({_cause(error)})."
        ) from None


def _cause(error: psycopg.Error) -> str:
    if isinstance(error, _NoAnswerError):
        return "no answer"
    if isinstance(error, psycopg.errors.LockNotAvailable):
        return f"another session has held a lock for {_LOCK_TIMEOUT} s"
    causes = ("password authentication failed", "does not exist", "permission denied")
    return next((cause for cause in causes if cause in str(error)), type(error).__name__)


def _pool(url: str) -> ConnectionPool[Connection]:
    if url not in _pools:
        _migrate(url)
    with _pools_lock:
        if url not in _pools:
            logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
            # Giving up on a reconnection soon lets the next request start one, with no back-off.
            _pools[url] = ConnectionPool(
                url,
                connection_class=Connection,
                kwargs=_OPTIONS,
                min_size=1,
                max_size=10,
                timeout=_POOL_TIMEOUT,
                reconnect_timeout=2,
                open=True,
            )
            atexit.register(_pools[url].close)
        return _pools[url]


def _migrate(url: str) -> None:
    try:
        psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        raise SettingsError("GEMMAMEM_DATABASE_URL is not a postgresql:// URL.") from None
    with Connection.connect(url, **_OPTIONS) as connection:
        begin(connection)
        connection.execute(LOCK, ["gemmamem schema"])
        if connection.execute("SELECT to_regclass('gemmamem_schema')").fetchone() == (None,):
            connection.execute("CREATE TABLE gemmamem_schema (version integer PRIMARY KEY)")
        [(version,)] = connection.execute("SELECT coalesce(max(version), 0) FROM gemmamem_schema")
        if version > len(MIGRATIONS):
            raise SettingsError(
                f"The database has schema version {version}, and this gemmamem knows only "
                f"{len(MIGRATIONS)}. Upgrade gemmamem."
            )
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            connection.execute(migration)
            connection.execute("INSERT INTO gemmamem_schema VALUES (%s)", [number])
