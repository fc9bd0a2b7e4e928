"""Search goes down the tree, and in a large one the prompt hook does not wait for git."""

import os

import pytest

from gemmamem.agents import background
from gemmamem.agents.hook import respond
from gemmamem.project import last_scan, scan
from tests.support import git, section, write

pytestmark = pytest.mark.git


def prompt(text, **more):
    return respond("claude", {"hook_event_name": "UserPromptSubmit", "prompt": text} | more)


def test_search_goes_down_from_the_current_folder_and_names_the_folder(repo, cli):
    write(".gitignore", "node_modules\n")
    for folder in ("api/v1", "web", "node_modules/x"):
        write(f"{folder}/GEMINI.archive.md", section(f"Grafana of {folder}"))
    assert prompt("grafana", cwd="api").splitlines()[1:] == ["- In `api/v1/`: Grafana of api/v1"]
    assert cli("recall", "grafana").stdout.splitlines()[2:] == [
        "- In `web/`: Grafana of web",
        "- In `api/v1/`: Grafana of api/v1",
    ]
    write("new/GEMINI.md", section("Kafka is new"))
    assert "Kafka" in prompt("kafka")


def test_a_large_trees_list_is_renewed_by_git_by_our_own_files_and_with_time(
    space, repo, home, monkeypatch, cli
):
    monkeypatch.setattr(last_scan, "_LARGE_INDEX", 0)
    monkeypatch.setattr(background, "_start", lambda folder, *arguments: cli(*arguments))
    write("a/GEMINI.md", section("Grafana is first"))
    assert "Grafana" in prompt("grafana")
    with monkeypatch.context() as patch:
        patch.delattr(scan, "_ask_git")
        assert "Grafana" in prompt("grafana")

    write("b/GEMINI.md", section("Kafka is tracked"))
    git(repo, "add", "b")
    assert "Kafka" in prompt("kafka")
    space.add("Redis is ours", for_=write("c/x.py"), create=True)
    assert "Redis" in prompt("redis")

    write("d/GEMINI.md", section("Nginx is typed"))
    [cache] = (home / ".gemini/gemmamem/cache").glob("files-*")
    os.utime(cache, (0, 0))
    prompt("hello")
    assert "Nginx" in prompt("nginx")
