"""These tests drive other programs, and fail where one is missing. `.ci/run` installs them."""

import pytest

from tests.rigs.gemini_rig import Rig
from tests.rigs.servers import postgres
from tests.support import PROJECT, git


@pytest.fixture(scope="session")
def node_modules():
    path = PROJECT / "tests" / "rigs" / "node_modules"
    assert (path / ".bin" / "gemini").exists(), "Run `make test-external`, which installs it."
    return path


@pytest.fixture
def rig(node_modules, tmp_path, monkeypatch):
    """The real Gemini CLI, with its home and project as ours."""
    with Rig(node_modules, tmp_path / "rig") as rig:
        monkeypatch.setenv("GEMINI_CLI_HOME", str(rig.home))
        monkeypatch.chdir(rig.project)
        git(rig.project, "init", "-q")
        yield rig


@pytest.fixture(scope="session")
def database():
    with postgres() as server:
        yield server


@pytest.fixture(params=["files", "postgres"])
def store(request, monkeypatch):
    """Runs a test once for each store of users' memories."""
    if request.param == "postgres":
        url = request.getfixturevalue("database").new_database()
        monkeypatch.setenv("GEMMAMEM_DATABASE_URL", url)
    return request.param
