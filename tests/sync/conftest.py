import pytest

from tests.support import git
from tests.sync.machines import Machine


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "trunk", "memories.git")
    return tmp_path / "memories.git"


@pytest.fixture
def a(tmp_path, remote):
    return Machine(tmp_path / "a", remote)


@pytest.fixture
def b(tmp_path, remote):
    return Machine(tmp_path / "b", remote, "https://token@example.com/Team/shop")


@pytest.fixture
def c(tmp_path, remote):
    return Machine(tmp_path / "c", remote)
