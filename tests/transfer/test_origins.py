import json

import pytest

from gemmamem import Workspace
from tests.rigs.checkouts import begin, clone, make, set_origin, url
from tests.support import git, write


@pytest.fixture
def starter(tmp_path):
    return make(tmp_path.resolve() / "starter", "starter")


def exported(top):
    Workspace(top).add("Ledgers are sharded", scope="project")
    return Workspace(top).export()


def is_foreign(export, top):
    warnings = []
    file = write(top.parent / "export.json", json.dumps(export))
    Workspace(top, on_warning=warnings.append).import_(file)
    return any("another project" in warning for warning in warnings)


@pytest.mark.parametrize("remote", [True, False])
def test_another_project_from_the_same_starter_is_warned_and_a_clone_is_not(starter, remote):
    bakery, dentist = (begin(starter, name, remote=remote) for name in ("bakery", "dentist"))
    export = exported(bakery)
    assert is_foreign(export, dentist) and is_foreign(export, starter)
    assert not is_foreign(export, clone(bakery, "second"))


def test_a_second_remote_in_common_does_not_count(starter):
    fork = begin(starter, "fork")
    git(fork, "remote", "add", "upstream", url("starter"))
    assert is_foreign(exported(fork), starter) and is_foreign(exported(starter), fork)


def test_a_checkouts_own_export_stays_its_own_when_its_remote_changes(starter):
    export = exported(starter)
    assert not is_foreign(export, set_origin(starter, "renamed"))


def test_on_another_machine_the_first_commit_stands_in_for_a_remote(starter, tmp_path, monkeypatch):
    export = exported(set_origin(starter, None))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "other-home"))
    assert not is_foreign(export, begin(starter, "laptop", remote=False))
    assert is_foreign(export, make(tmp_path / "game", "game", remote=False))


def test_of_the_remotes_in_an_earlier_export_one_must_be_the_main_one_here(starter):
    fork, other = begin(starter, "fork"), begin(starter, "other")
    git(other, "remote", "add", "upstream", url("starter"))
    export = exported(fork)
    del export["project"]["checkout"]
    export["project"]["remotes"] = ["example.com/team/fork", "example.com/team/starter"]
    assert not is_foreign(export, fork) and is_foreign(export, other)
