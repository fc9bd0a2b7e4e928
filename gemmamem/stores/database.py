"""Connections to PostgreSQL, and the schema, which is created and upgraded on first use."""

import atexit
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, LiteralString

from gemmamem.errors import RefusedError, SettingsError, UnavailableError
from gemmamem.extras import needs

with needs("postgres"):
    import psycopg
    from psycopg_pool import ConnectionPool

Connection = psycopg.Connection[Any]

#: Version N is the result of the first N of these. A released one never changes.
MIGRATIONS: list[LiteralString] = [
    """
    CREATE TABLE gemmamem_memories (
        user_name text NOT NULL,
        archived boolean NOT NULL,
        id text NOT NULL,
        position bigint GENERATED ALWAYS AS IDENTITY,
        text text NOT NULL,
        markdown text,  -- NULL where it is just the text.
        stamp text NOT NULL,
        PRIMARY KEY (user_name, archived, id)
    );
    CREATE TABLE gemmamem_chats (
        user_name text NOT NULL,
        chat text NOT NULL,
        turns jsonb NOT NULL,
        PRIMARY KEY (user_name, chat)
    );
    """
]
LOCK = "SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))"
_PATIENCE = 5
_OPTIONS: dict[str, Any] = {"connect_timeout": _PATIENCE, "client_encoding": "utf8"}

_pools: dict[str, ConnectionPool[Connection]] = {}
_pools_lock = threading.Lock()


@contextmanager
def transaction(
    url: str, statement: LiteralString, values: Sequence[object]
) -> Iterator[psycopg.Cursor[Any]]:
    """Begin with `statement` and yield its cursor. Leaving the block commits."""
    with _translated(), ExitStack() as stack:
        pool = _pool(url)
        connection = stack.enter_context(pool.connection())
        try:
            cursor = connection.execute(statement, values)
        except psycopg.OperationalError:
            if not connection.broken:
                raise
            # The server has restarted. Nothing is written yet, so starting over is safe.
            stack.close()
            pool.check()
            cursor = stack.enter_context(pool.connection()).execute(statement, values)
        yield cursor


@contextmanager
def _translated() -> Iterator[None]:
    """The driver's own messages can quote a fact, or the URL with its password."""
    try:
        yield
    except psycopg.DataError:
        raise RefusedError("PostgreSQL cannot store this text.") from None
    except psycopg.Error as error:
        said = str(error)
        causes = ("password authentication failed", "does not exist", "permission denied")
        cause = next((cause for cause in causes if cause in said), type(error).__name__)
        raise UnavailableError(f"The PostgreSQL database is unavailable ({cause}).") from None


def _pool(url: str) -> ConnectionPool[Connection]:
    if url not in _pools:
        _migrate(url)
    with _pools_lock:
        if url not in _pools:
            logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
            # Giving up on a reconnection soon lets the next request start one, with no back-off.
            _pools[url] = ConnectionPool(
                url,
                kwargs=_OPTIONS,
                min_size=1,
                max_size=10,
                timeout=_PATIENCE,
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
    with psycopg.connect(url, **_OPTIONS) as connection:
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
