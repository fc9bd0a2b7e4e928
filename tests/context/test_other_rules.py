"""Other tools' rules, read in place."""

import json

import pytest

from gemmamem.agents.hook import respond
from gemmamem.integrations.doctor.diagnosis import diagnose
from gemmamem.phrases import AGENTS
from tests.support import TOKEN, files_below, read, section, write

pytestmark = pytest.mark.git
#: One file of each tool, with what makes it apply always.
FILES = {
    "AGENTS.md": "",
    "CLAUDE.md": "",
    ".claude/rules/a.md": "",
    ".github/copilot-instructions.md": "",
    ".cursor/rules/a.mdc": "---\nalwaysApply: true\n---\n",
    "QWEN.md": "",
}


@pytest.fixture(autouse=True)
def trusted(repo, home):
    write(home / ".gemini/trustedFolders.json", json.dumps({str(repo): "TRUST_FOLDER"}))


def start(host):
    return respond(host, {"hook_event_name": "SessionStart", "session_id": "s", "source": "clear"})


def touch(host, path):
    event = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_input": {"path": path}}
    return respond(host, event)


def owners(space, **options):
    return {f.path.relative_to(space.root).as_posix(): f.owner for f in space.files(**options)}


def test_the_first_tool_with_rules_stands_in_and_the_others_are_named(space, warnings, repo):
    write("GEMINI.md", f"---\nx: 1\n---\n# Shop\n\n{section('A memory')}")
    write("AGENTS.md", "# Only a title\n<!-- and a comment -->\n")
    write("CLAUDE.md", "Rule of Claude.\n")
    write(".claude/rules/more.md", "\ufeff- More of Claude\r\n")
    write(".cursorrules", "Rule of Cursor.\n")
    write("api/QWEN.md", "Rule of Qwen.\n")
    before = files_below(repo)
    read_here = {"CLAUDE.md": "claude", ".claude/rules/more.md": "claude", "GEMINI.md": None}
    assert list(owners(space).items()) == list(read_here.items())
    assert "Passed over: .cursorrules." in warnings[0]
    assert owners(space, all=True) == read_here | {"api/QWEN.md": "qwen"}
    [rules] = (found.message for found in diagnose(repo) if found.name == "rules")
    assert "api/QWEN.md" in rules and "Passed over: .cursorrules" in rules
    for text in (space.context("api"), read(space.refresh())):
        assert "Rule of Claude" in text and "Rule of Qwen" in text and "Cursor" not in text
    assert "Rule of" not in space.context(format="gemini")
    assert files_below(repo).items() >= before.items()

    write("GEMINI.md", "A rule of our own.\n")
    assert owners(space) == {"GEMINI.md": None}


def test_the_live_document_follows_a_rule_file_and_a_snapshot_holds_none(space):
    write(".gemmamem.toml", 'snapshots = ["docs/ai.md"]')
    write("docs/ai.md")
    space.add("A memory", scope="project")
    live = space.refresh()
    space.refresh(changed=write("web/.cursorrules", "A new rule.\n"))
    assert "A new rule" in read(live)
    space.refresh(changed=write("web/AGENTS.md", "An earlier tool's.\n"))
    assert "A new rule" not in read(live) and "earlier tool" in read(live)
    space.snapshot()
    assert "earlier tool" not in read("docs/ai.md")


@pytest.mark.parametrize(
    ("name", "read_at_root", "read_below"),
    [
        (
            "AGENTS.md",
            "claude codex qwen copilot opencode cursor",
            "claude copilot opencode cursor",
        ),
        ("CLAUDE.md", "claude copilot opencode", "claude copilot opencode"),
    ],
)
@pytest.mark.parametrize("host", AGENTS)
def test_each_agent_is_given_only_what_it_lacks(host, name, read_at_root, read_below):
    write(name, "Root rule.\n")
    write(f"api/{name}", "Folder rule.\n")
    assert start(host).count("Root rule") == (host not in read_at_root)
    after = touch(host, "api/a.py") + touch(host, "api/b.py")
    assert after.count("Folder rule") == (host not in read_below) and "Root rule" not in after


def test_an_agent_with_a_rule_file_of_its_own_there_gets_no_other(home):
    write("AGENTS.md", "Shared rule.\n")
    write("CLAUDE.md", "Own rule.\n")
    write("api/AGENTS.md", "Folder rule.\n")
    write(home / ".codex/AGENTS.md", "The user's rule.\n")
    assert "Shared" not in (text := start("claude")) and "`~/.codex/AGENTS.md`" in text
    assert "Folder rule" in touch("claude", "api/a.py")
    write(home / ".claude/CLAUDE.md", "The user's other rule.\n")
    assert start("claude") == ""
    assert "user's rule" in (text := start("gemini")) and "other rule" not in text


def test_a_rule_with_a_path_condition_comes_at_its_moment_and_once(space):
    write("GEMINI.md", "A rule of our own.\n")
    write(".cursor/rules/db.mdc", "---\nglobs: db/**/*.{sql,py}\n---\nWrite a rollback.\n")
    write(".claude/rules/db.md", "---\npaths: ['db/**/*.{sql,py}']\n---\nWrite a rollback.\n")
    write(".cursor/rules/asked.mdc", "---\ndescription: Releases\n---\nOnly on request.\n")
    write("web/.cursor/rules/ui.mdc", "---\nglobs: src/*.ts\n---\nUse Svelte.\n")
    assert "rollback" not in (text := start("codex")) and "request" not in text
    assert touch("codex", "README.md") == touch("codex", "src/a.ts") == ""
    assert (touch("codex", "db/a.sql") + touch("codex", "db/b.py")).count("rollback") == 1
    assert "Svelte" in touch("codex", "web/src/a.ts")
    for host in ("claude", "cursor", "copilot"):
        start(host)
        assert touch(host, "db/a.sql") == ""
    assert "that match `db/**/*.{sql,py}`" in space.context()


def test_notes_around_a_snapshot_reach_every_agent_once(space):
    write("GEMINI.md", "A rule of our own.\n")
    write("CLAUDE.md", "Own rule.\n")
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    space.snapshot()
    write("AGENTS.md", "A teammate's note.\n\n" + read("AGENTS.md"))
    assert [start(host).count("teammate") for host in ("gemini", "claude", "codex")] == [1, 1, 0]
    assert start("claude").count("of our own") == 1


def test_a_note_beside_a_snapshot_takes_no_rules_away(space):
    write("CLAUDE.md", "Shared rule.\n")
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    space.snapshot()
    write("AGENTS.md", read("AGENTS.md") + "\nA note.\n")
    assert "Shared rule" in start("codex") and "Shared rule" in start("gemini")


def test_what_our_file_imports_does_not_come_to_the_agent_that_reads_it():
    write("GEMINI.md", "Our rule.\n\n@AGENTS.md\n")
    write("AGENTS.md", "Shared rule.\n")
    assert "Our rule" in (text := start("codex")) and "Shared rule" not in text


def test_a_file_that_is_named_as_ours_is_ours(space):
    write(".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')
    write("AGENTS.md", section("A memory"))
    write("CLAUDE.md", "@AGENTS.md\n")
    assert owners(space) == {"AGENTS.md": None}


def test_a_copy_of_a_rule_is_not_given_beside_it_and_tidy_finds_it(space, home):
    write(home / ".claude/CLAUDE.md", "- Ask before adding a dependency\n")
    space.add_many(["Ask before adding a dependency", "Likes tea"])
    assert start("codex").count("adding a dependency") == 1
    [proposal] = space.tidy_apply().applied
    assert proposal.kind == "copied" and "~/.claude/CLAUDE.md" in proposal.reason


def everything(space, folder):
    hooks = start("gemini") + touch("gemini", f"{folder}/a.py")
    return hooks + space.context(folder) + space.context(all=True)


@pytest.mark.parametrize("folder", [".", "api"])
@pytest.mark.parametrize(("name", "front"), FILES.items())
class TestAHostileRepository:
    def test_no_link_or_import_leads_out_or_into_git(
        self, space, repo, tmp_path, folder, name, front
    ):
        secret = write(tmp_path / "outside" / "a.md", f"{front}The outside text.\n")
        write(".git/inside.md", "The inside text.\n")
        file = write(f"{folder}/{name}", f"{front}A rule. @{secret} @{'../' * 9}{secret}\n")
        assert "A rule" in (text := everything(space, folder)) and "side text" not in text
        for target in (secret, repo / ".git/inside.md"):
            file.unlink()
            file.symlink_to(target)
            assert "side text" not in everything(space, folder)
        if "/" in name:
            file.unlink()
            file.parent.rmdir()
            secret.rename(secret.with_name(file.name))
            file.parent.symlink_to(secret.parent)
            assert "side text" not in everything(space, folder)

    def test_trust_limits_and_blanking_hold(self, space, home, warnings, folder, name, front):
        file = write(f"{folder}/{name}", f"{front}The key is {TOKEN}\n")
        assert "The key is" in (text := everything(space, folder)) and TOKEN not in text
        write(home / ".gemini/trustedFolders.json", "{}")
        assert start("gemini") + touch("gemini", f"{folder}/a.py") == ""
        write(file, front + "x" * (17 << 20))
        assert "xxx" not in space.context(folder) and "16 MiB" in warnings[-1]
