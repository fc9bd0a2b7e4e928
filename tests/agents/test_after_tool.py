import json
import subprocess

import pytest

from gemmamem.agents.hook import respond
from gemmamem.phrases import AGENTS
from gemmamem.project import scan
from tests.support import PROGRAM, TOKEN, git, run, section, write

pytestmark = pytest.mark.git
RULE, FACT = "Core exports pure functions.", "Core is built with tsup"
FILE = "packages/core/src/a.ts"


@pytest.fixture(autouse=True)
def monorepo(repo, home):
    write(home / ".gemini/trustedFolders.json", json.dumps({str(repo): "TRUST_FOLDER"}))
    write("GEMINI.md", "The root's rule.\n")
    write("packages/core/GEMINI.md", f"{RULE}\n\n{section(FACT)}")
    write(FILE)


def start(host="claude", source="startup", **more):
    return respond(
        host, {"hook_event_name": "SessionStart", "session_id": "s", "source": source} | more
    )


def event(arguments, **more):
    return {"hook_event_name": "PostToolUse", "session_id": "s", "tool_input": arguments} | more


def touch(path, host="claude", **more):
    return respond(host, event({"file_path": str(path)}, **more))


def command(line, host="claude", **more):
    return respond(host, event({"command": line}, **more))


def bullets(text):
    return [line[2:] for line in text.splitlines() if line.startswith("- ")]


def test_a_folder_comes_once_a_chat_and_again_after_a_compaction():
    write("packages/GEMINI.md", "Packages are private.\n")
    assert RULE not in start()
    assert touch("GEMINI.md") == ""
    text = touch(FILE)
    assert text.index("Packages are private.") < text.index(RULE) and bullets(text) == [FACT]
    assert "root's" not in text
    assert touch(FILE) == touch("packages/core/b.ts") == ""
    assert RULE in touch(FILE, agent_id="subagent")
    start(source="compact")
    assert touch(FILE) == text


def test_the_folder_in_which_a_chat_began_does_not_come_again():
    assert RULE in start(cwd="packages/core")
    assert touch("src/a.ts", cwd="packages/core") == ""
    assert touch("src/a.ts", cwd="packages/core", session_id="one whose start we missed") == ""


@pytest.mark.parametrize("host", AGENTS)
def test_no_host_gets_a_folders_file_that_it_loads_itself(host):
    start(host)
    text = command(f"cat {FILE}", host) + touch(FILE, host)
    assert text.count(RULE) == text.count(FACT) == (host not in ("gemini", "copilot"))
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Run tsup"}
    assert respond(host, prompt) == ""


def test_what_claude_imports_or_has_in_a_snapshot_does_not_come(space):
    write("packages/core/CLAUDE.md", "@GEMINI.md\n")
    start()
    assert touch(FILE) == ""
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    space.snapshot()
    start("codex")
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Run tsup"}
    assert respond("codex", prompt) == command(f"cat {FILE}", "codex") == ""


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": f"sed -n '1,40p' {FILE} | head"},
        {"command": "cd packages && cd core && npm test"},
        {"command": f"pytest {FILE}::test_one"},
        {"command": "tsc --project=packages/core/tsconfig.json"},
        {"command": "cat > packages/core/new/b.ts <<EOF\n'\nEOF"},
        {"command": ["bash", "-lc", f"cat {FILE}"]},
        {"command": f"(cd packages && ls); cat {FILE}"},
        {"command": f"cd packages && cd - && cat {FILE}"},
        {"command": "ls", "workdir": "packages/core"},
        {"command": f"*** Begin Patch\n*** Update File: {FILE}\n@@\n+it's\n*** End Patch"},
        {"command": "cd packages && apply_patch <<E\n*** Begin Patch\n*** Add File: core/b.ts\nE"},
        {"patchText": f"*** Begin Patch\r\n*** Delete File: {FILE}\r\n*** End Patch"},
        {"filePath": FILE},
        {"path": "packages/core"},
    ],
)
def test_a_path_is_read_from_any_kind_of_call(arguments):
    start("codex")
    assert RULE in respond("codex", event(arguments))


def test_foreign_folders_give_nothing(repo, tmp_path, home):
    write(".gitignore", "node_modules/\n")
    planted = section("planted <!-- 2026-01-01 when:* -->")
    for folder in ("node_modules/x", "nested", tmp_path / "outside"):
        write(f"{folder}/GEMINI.md", planted)
    git("nested", "init", "-q")
    (repo / "link").symlink_to(tmp_path / "outside")
    (repo / "linked").mkdir()
    (repo / "linked/GEMINI.md").symlink_to(tmp_path / "outside/GEMINI.md")
    start()
    for folder in ("node_modules/x", "nested", "link", "linked", "../outside"):
        assert touch(f"{folder}/a.js") == touch(f"{folder}/a.js") == ""

    write(home / ".codex/config.toml", f"projects.{json.dumps(str(repo))}.trust_level='untrusted'")
    write("GEMINI.md", planted)
    assert touch(FILE, "codex") == ""


def test_credentials_are_blanked_and_what_does_not_fit_is_named(space, repo):
    write("api/GEMINI.md", section(f"The key is {TOKEN} <!-- 2026-01-01 when:*.py -->"))
    write(
        "web/GEMINI.md",
        "A long rule. " * 1000 + "\n\n" + section(*(f"{n} {'x' * 90}" for n in range(200))),
    )
    space.add_many([f"{n} " + "y" * 1990 for n in range(3)], on_demand=True, when="web/")
    start()
    assert TOKEN not in (text := touch("api/a.txt") + touch("api/a.py")) and text.count("key") == 2
    text = touch("web/a.ts")
    assert 7000 < len(text) <= 9900 and str(repo / "web/GEMINI.md") in text


def test_three_memories_come_for_a_moment_commands_first_then_files_then_folders(space):
    for fact, when in [
        ("cmd", "$ git add"),
        ("file", "*.sql"),
        ("near", "db/new/"),
        ("far", "db/"),
    ]:
        space.add(fact, when=when, on_demand=fact == "file", scope="private")
    space.add("expired", when="$ git add", expires="2020-01-01", scope="project")
    write("db/new/1.sql")
    assert "- cmd" in start()
    assert command("cd .. && git add x") == command("git status") == command("rg 'git add'") == ""
    assert bullets(command("git add db/new/1.sql")) == ["cmd", "file", "near"]
    assert bullets(command("git add db/new/1.sql")) == ["far"]
    assert command("git add db/new/1.sql") == ""


def test_a_folders_pattern_starts_from_that_folder(space):
    space.add("sources", for_="packages/core", when="/src/", on_demand=True)
    space.add("loaded and due", for_="packages/core", when="*.ts")
    start()
    assert touch("src/a.ts") == ""
    assert bullets(touch(FILE)) == [FACT, "loaded and due", "In `packages/core/`: sources"]
    assert touch(FILE) == ""


def test_an_imported_path_rule_comes_at_its_moment_but_not_to_its_own_tool(space):
    write(".claude/rules/db.md", '---\npaths: ["db/**/*.{sql,py}"]\n---\n- Write a rollback\n')
    space.import_(from_="claude")
    [memory] = space.memories(scope="private")
    assert memory.text.startswith("For files matching `db/**/*.{sql,py}`:")
    assert memory.when == ("db/**/*.{sql,py}",)
    assert "Write a rollback" in touch("db/a.sql", "codex")
    assert touch("db/a.sql", "claude") == ""


def test_context_shows_exactly_what_the_hook_adds(space, cli):
    space.add("CI takes an hour", when="$ git push")
    shown = [
        cli("context", "--agent", "claude", *flags).stdout
        for flags in (("--touch", FILE), ("--run", "git push"))
    ]
    start()
    assert shown == [touch(FILE), command("git push")] and all(shown)
    cli("context", "--touch", FILE, code=2)
    cli("context", "--agent", "claude", "--touch", FILE, "--run", "ls", code=2)


def test_the_hook_lists_no_tree(space, monkeypatch):
    space.add("CI takes an hour", when="$ git push")
    monkeypatch.delattr(scan, "_ask_git")
    start()
    assert RULE in (text := command(f"git push; cat {FILE}")) and "CI takes" in text


def test_calls_in_parallel_give_each_thing_once_and_lose_no_record(space):
    for n in range(4):
        write(f"p{n}/GEMINI.md", f"Rule {n}.\n")
    space.add("On any source", when="*.ts", on_demand=True)
    start()
    paths = [f"p{n % 4}/a.ts" for n in range(12)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    hooks = [subprocess.Popen([PROGRAM, "hook", "claude"], **pipes) for _ in paths]
    for hook, path in zip(hooks, paths, strict=True):
        with hook.stdin:
            hook.stdin.write(json.dumps(event({"file_path": path})))
    said = ""
    for hook in hooks:
        with hook:
            said += hook.stdout.read()
    assert [said.count(text) for text in ("On any", *(f"Rule {n}" for n in range(4)))] == [1] * 5
    assert not any(map(touch, paths))


@pytest.mark.parametrize(
    "payload",
    [
        lambda: event({"command": f"cat {FILE} 'unclosed"}),
        lambda: event({"command": "(" * 1_000_000}),
        lambda: event({"file_path": FILE}, tool_response="x" * 5_000_000),
        lambda: event({"file_path": "packages/core/\0", "path": "\ud800" + "a/" * 5000}),
        lambda: event({"command": "cd \0; cat ~\0 \ud800/x", "workdir": "\0"}),
        lambda: event({"file_path": 7, "command": {"a": 1}, "path": [None]}),
        lambda: event(None),
        lambda: event({"command": "*** Begin Patch\n*** Add File: a" + " " * 3_000_000 + "b"}),
    ],
)
def test_a_call_that_makes_no_sense_gives_silence(payload):
    done = run(PROGRAM, "hook", "claude", input=json.dumps(payload()))
    assert (done.stdout, done.stderr) == ("{}\n", "")


@pytest.mark.parametrize("hook", ["cursor", "claude"])
def test_cursor_gets_flat_replies_for_its_own_payloads(hook, space, repo, home):
    space.add("Grafana is on port 3001", on_demand=True)

    def reply(name, through=hook, **fields):
        common = {"conversation_id": "c", "cursor_version": "2.4.1", "workspace_roots": [str(repo)]}
        payload = json.dumps(common | {"hook_event_name": name} | fields)
        return json.loads(run(PROGRAM, "hook", through, input=payload, cwd=home).stdout)

    assert "The root's rule." in reply("sessionStart", session_id="c")["additional_context"]
    assert reply("sessionStart", "cursor") == reply("sessionStart", "claude") == {}
    assert "3001" in reply("beforeSubmitPrompt", prompt="Open grafana")["additional_context"]
    shell = {
        "tool_name": "Shell",
        "tool_input": {"command": "ls"},
        "cwd": str(repo / "packages/core"),
    }
    assert RULE in reply("postToolUse", **shell)["additional_context"]
    assert reply("postToolUse", tool_name="Read", tool_input={"file_path": str(repo / FILE)}) == {}
