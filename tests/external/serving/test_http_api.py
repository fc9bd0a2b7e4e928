"""Every test of the HTTP API, again with PostgreSQL as the store."""

import pytest

from tests.serving.test_http_api import *  # noqa: F403

del test_no_error_shows_a_path_of_the_server  # noqa: F821  (It is about files.)


@pytest.fixture(autouse=True)
def on_postgres(database, home, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_DATABASE_URL", database.new_database())
