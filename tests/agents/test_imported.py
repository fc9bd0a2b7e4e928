import pytest

from gemmamem.agents.hook import respond
from tests.support import write

RULES = """\
# Notes

Never:
- Restart Grafana on a **Friday**

Invoices are kept
for ten years.

```sh
make wombat
```

| Tool | Port |
|---|---|
| Quokka | 81 |
"""


def send(host, name="SessionStart", **keys):
    return respond(host, {"hook_event_name": name, "session_id": "s"} | keys)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("tool", "host", "file"),
    [
        ("claude", "claude", "~/.claude/CLAUDE.md"),
        ("claude", "claude", "~/.claude/rules/ops/a.md"),
        ("claude", "claude", "CLAUDE.local.md"),
        ("claude", "claude", ".claude/rules/a.md"),
        ("claude", "copilot", "CLAUDE.md"),
        ("claude", "opencode", "CLAUDE.md"),
        ("claude", "opencode", "~/.claude/CLAUDE.md"),
        ("codex", "codex", "~/.codex/AGENTS.md"),
        ("qwen", "qwen", "~/.qwen/QWEN.md"),
        ("qwen", "qwen", ".qwen/rules/a.md"),
        ("copilot", "copilot", "~/.copilot/copilot-instructions.md"),
        ("cursor", "cursor", ".cursorrules"),
    ],
)
def test_a_host_is_not_given_what_its_own_file_still_says(space, home, tool, host, file, saved):
    path = write(home / file[2:] if file[0] == "~" else file, saved(RULES))
    assert space.import_(from_=tool).added == 4
    space.add("Restart Grafana on a Friday")
    assert send(host).count("\n- ") == 1
    assert send(host, "UserPromptSubmit", prompt="Where are the invoices kept?") == ""
    other = send("qwen" if host == "codex" else "codex")
    assert [other.count(word) for word in ("Invoices", "wombat", "Quokka")] == [1, 1, 1]
    path.unlink()
    assert send(host, source="clear").count("\n- ") == (1 if host == tool else 5)


def test_rules_under_a_condition_or_an_import_are_left_to_the_host(space):
    write("CLAUDE.md", "When you deploy, follow @docs/deploy.md\n")
    write("docs/deploy.md", "- Tag the release\n")
    write(".claude/rules/api.md", '---\npaths: ["api/**"]\n---\n- Validate input\n')
    assert space.import_(from_="claude").added == 3
    assert send("claude") == ""
    assert "Tag the release" in send("opencode")


@pytest.mark.parametrize("on_demand", [False, True])
def test_a_prompt_before_the_start_does_not_bring_them_either(space, on_demand):
    write(".github/copilot-instructions.md", "- Grafana runs on port 3001\n")
    space.import_(from_="copilot", on_demand=on_demand)
    assert send("copilot", "UserPromptSubmit", prompt="grafana") == ""
    assert "3001" in send("codex", "UserPromptSubmit", prompt="grafana")


def test_a_subagent_that_reads_no_file_is_given_them(space):
    write(".github/copilot-instructions.md", "- Grafana runs on port 3001\n")
    space.import_(from_="copilot")
    assert "3001" in respond("copilot", {"sessionId": "s", "agentId": "a"})


def test_opencode_is_given_them_where_it_does_not_read_claudes_file(space, home, monkeypatch):
    write(home / ".claude/CLAUDE.md", "- Signs commits\n")
    space.import_(from_="claude")
    monkeypatch.setenv("OPENCODE_DISABLE_CLAUDE_CODE", "1")
    assert "Signs commits" in send("opencode")
