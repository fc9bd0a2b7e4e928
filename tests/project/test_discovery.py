import json
import os

import pytest

from gemmamem import FileError
from tests.support import commit, read, section, texts, write


def test_the_chain_runs_from_the_global_file_down_to_the_private_one(
    fake_space, fake_repo, global_file
):
    for path in (global_file, "GEMINI.md", ".gemini/GEMINI.md", "A/GEMINI.md", "b/GEMINI.md"):
        write(path, section("x"))
    private = global_file.parent / "tmp/shop"
    write(private / ".project_root", str(fake_repo))
    write(private / "memory/MEMORY.md", section("mine"))
    scopes = [file.scope for file in fake_space.files("A/new.py")]
    assert scopes == ["global", "project", "project", "directory", "private"]


def test_one_physical_file_counts_once(fake_space, fake_repo):
    write("GEMINI.md", section("a"))
    os.mkdir("b")
    os.symlink("../GEMINI.md", "b/GEMINI.md")
    assert texts(fake_space.memories(all=True)) == ["a"]


def test_a_clone_cannot_lead_us_outside_itself(space, repo, home, tmp_path, warnings):
    outside = write(tmp_path / "GEMINI.md", section("OUTSIDE"))
    write(home / ".gemini/notes.md", "OUTSIDE")
    write(".env", "OUTSIDE")
    context = {"fileName": ["../GEMINI.md", ".env", "notes.md"], "memoryBoundaryMarkers": ["home"]}
    write(".gemini/settings.json", json.dumps({"context": context}))
    write(".gemmamem.toml", 'live = "../x.md"\ndefault_scope = "project"')
    os.symlink(outside, "GEMINI.md")
    os.symlink(tmp_path, "up")
    write("a/GEMINI.md", f"@../../GEMINI.md @{outside} @../up/GEMINI.md @../.git/config")
    commit(repo)
    shown = [space.context(all=True), read(space.refresh()), space.context("a", format="json")]
    assert not any("OUTSIDE" in text or "[core]" in text for text in shown)
    assert any("outside the project" in message for message in warnings)
    assert any("into .git" in message for message in warnings)
    for route in ({"scope": "project"}, {"target": repo / "up/GEMINI.md"}):
        with pytest.raises(FileError, match="outside the project"):
            space.add("x", **route)
    assert space.add("x").memory.scope == "global"
    assert read(outside) == section("OUTSIDE")
