"""These tests drive other programs, and fail where one is missing. `.ci/run` installs them."""

import pytest

from tests.support import PROJECT


@pytest.fixture(scope="session")
def node_modules():
    path = PROJECT / "tests" / "rigs" / "node_modules"
    assert (path / ".bin" / "gemini").exists(), "Run `make test-external`, which installs it."
    return path
