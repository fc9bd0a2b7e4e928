import pkgutil
from importlib import import_module
from pathlib import Path

import pytest
import stop_words

import gemmamem
from gemmamem import Workspace


@pytest.fixture(scope="session")
def all_imported():
    """A module that is first imported under pyfakefs would keep the fake `os` for good."""
    for module in pkgutil.walk_packages(gemmamem.__path__, "gemmamem."):
        if module.name != "gemmamem.recall.semantic":  # Its extra may not be installed.
            import_module(module.name)


@pytest.fixture
def fake_repo(all_imported, home, fs):
    """The current folder, on a file system in memory: for tests with no git and no lock."""
    fs.create_dir(home)
    fs.add_real_directory(stop_words.__path__[0])  # Its lists are read on first use.
    path = Path('/my café\'s "shop"')
    fs.create_dir(path / ".git")
    fs.cwd = str(path)
    return path


@pytest.fixture
def fake_space(fake_repo, warnings):
    return Workspace(fake_repo, on_warning=warnings.append)


@pytest.fixture
def at(warnings):
    return lambda folder: Workspace(folder, on_warning=warnings.append)
