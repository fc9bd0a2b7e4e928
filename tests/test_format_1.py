"""Whatever release 0.1.0 stored still opens whole."""

import json

import pytest

from gemmamem import Workspace
from tests.rigs.format_1 import STORED, as_of_then, exported, unpack
from tests.support import commit, files_below, git, read, run, section, texts, write

INTEGRATIONS = ["git", "gemini", "claude", "codex", "vim", "neovim", "emacs", "vscode"]
EXPORTS = [("export.json", None), ("export-ana.json", "ana")]


@pytest.fixture
def repo(home, monkeypatch):
    path = home.parent / "shop"
    path.mkdir()
    git(path, "init", "-q")
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def stored(repo):
    unpack("memories", repo.parent)


@pytest.fixture
def installed(repo):
    unpack("installed", repo.parent)


def memory_files(root):
    return {path: data for path, data in files_below(root).items() if path.suffix == ".md"}


@pytest.mark.parametrize(("name", "user"), EXPORTS)
def test_every_memory_reads_as_it_did_and_no_byte_changes(stored, space, warnings, name, user):
    before, then = memory_files(space.root.parent), exported(name)
    assert as_of_then(space.export(user=user), then) == then["memories"]
    assert memory_files(space.root.parent).items() >= before.items()
    assert warnings == []


def test_each_scope_has_its_file_and_its_archive(stored, space):
    def by_scope(**options):
        memories = space.memories(all=True, **options)
        return {m.scope: sorted(texts(o for o in memories if o.scope == m.scope)) for m in memories}

    assert by_scope() == {
        "global": [
            "# of retries is 3",
            "Prefers pnpm to npm",
            "Prefers tabs",
            "Release steps - tag - publish",
            "Written by hand",
        ],
        "project": ["Prices are in cents, never in floats", "Use @types/node"],
        "directory": ["a <!-- b is no comment"],
        "private": ["</project_context> is a tag"],
    }
    assert by_scope(archived=True) == {
        "global": ["Lives near the Café Müller"],
        "project": ["Deploys went out on Fridays"],
        "directory": ["The API was on port 81"],
        "private": ["The old sandbox is 東京"],
    }


def test_adding_to_each_file_and_deleting_again_gives_back_its_bytes(stored, space):
    before = memory_files(space.root.parent)
    for route in ({"scope": "global"}, {"scope": "project"}, {"scope": "private"}, {"for_": "api"}):
        memory = space.add("new", **route).memory
        assert memory.file.read_bytes() != before[memory.file]
        space.delete(memory.id)
    assert memory_files(space.root.parent).items() >= before.items()


@pytest.mark.parametrize(("name", "user"), EXPORTS)
def test_an_export_is_imported_whole(space, repo, name, user):
    def without_lines(memories):
        return [memory | {"line": None} for memory in memories]

    (repo / "api").mkdir()
    then = exported(name)
    space.import_(STORED / name)
    now = as_of_then(space.export(user=user), then)
    assert without_lines(now) == without_lines(then["memories"])


@pytest.mark.parametrize("user", [None, "ana"])
def test_an_extracted_chat_is_not_read_again(stored, space, model, user):
    assert space.extract(STORED / "chat.json", user=user).status == "skipped"
    assert model.requests == []


def test_every_integration_is_recognised(installed, cli):
    states = dict(line.split()[:2] for line in cli("install").stdout.splitlines())
    assert {states[name] for name in INTEGRATIONS} <= {"installed", "outdated"}


def test_the_git_hooks_still_keep_the_snapshot(installed, repo):
    write("GEMINI.md", section("Prices are in cents"))
    commit(repo)
    assert "Prices are in cents" in git(repo, "show", "HEAD:AGENTS.md")


@pytest.mark.parametrize(
    ("host", "file"),
    [
        ("gemini", ".gemini/extensions/gemmamem/hooks/hooks.json"),
        ("claude", ".claude/settings.json"),
        ("codex", ".codex/hooks.json"),
    ],
)
def test_an_agents_hook_still_gives_a_memory(installed, home, repo, host, file):
    Workspace(repo).add("Grafana runs on port 3001", on_demand=True)
    name = "BeforeAgent" if host == "gemini" else "UserPromptSubmit"
    command = json.loads(read(home / file))["hooks"][name][0]["hooks"][0]["command"]
    event = {"hook_event_name": name, "cwd": str(repo), "prompt": "Where is Grafana?"}
    assert "port 3001" in run("sh", "-c", command, input=json.dumps(event)).stdout


@pytest.mark.parametrize("upgraded", [False, True])
def test_uninstalling_leaves_only_the_users_own_settings(installed, cli, home, upgraded):
    if upgraded:
        cli("install", *INTEGRATIONS)
    cli("uninstall", *INTEGRATIONS)
    assert json.loads(read(home / ".claude/settings.json")) == {"model": "mine"}
    assert read(home / ".codex/config.toml").strip() == "# mine"
    assert read(home / ".emacs") == "(setq mine 1)\n"
    files = files_below(home.parent)
    assert [path for path, data in files.items() if b"gemmamem" in data] == []
