import re
import shutil

import pytest

from gemmamem import RefusedError, Workspace
from gemmamem.cli.commands import transfer
from gemmamem.transfer.locations import TOOLS
from tests.support import FIXTURES, TOKEN, files_below, git, read, texts, write

WEB = "For files matching `*.tsx`, `web/**/*.{css,scss}`:"
SQLITE = "only while orders are kept in SQLite:"
EXPECTED = {
    "claude": [
        "global: Answer in British English",
        "private: Never mock the ledger in refund tests. "
        "**Why:** a mock hid a rounding fault in March.",
        "private: For files matching `glazes/**/*.{py,pyi}`, `recipes/*.toml`: "
        "Never: Round a weight",
        "private: Kiln dashboard: where the graphs are",
        "private archive: The kiln board is called Firing Curves.",
    ],
    "codex": [
        "global: Prefers fish to bash",
        f"private: {SQLITE} Do not reorder the slip's columns",
        f"private archive: {SQLITE} Slips are printed on A5",
    ],
    "qwen": [
        "global: Is a potter who writes Python.",
        "private: Only during the winter fair: Prices must not change.",
    ],
    "cursor": [
        "private: Do not add dependencies.",
        f"private: {WEB} Colours come from the theme.",
        f"private: {WEB} Avoid: Inline styles",
        "private archive: Cutting a release: Tag before you build",
    ],
    "copilot": [
        "private: Python: Use pathlib",
        "private: Python: Never edit the vendor folder.",
        "private: For files matching `db/**`, `*.sql`: Not for the agent code-review: "
        "Do not drop a column",
    ],
    "serena": [
        "global archive: commits: Subjects stay under sixty characters.",
        "private archive: stock/counting: Stock is counted on Mondays. "
        "Never count: - Seconds - Unfired pots",
    ],
}


def lay_out(home, repo, saved=str.encode):
    key, files = re.sub("[^A-Za-z0-9]", "-", str(repo)), {}
    for name, top in (("home", home), ("shop", repo)):
        source = FIXTURES / "other-tools" / name
        for path in files_below(source):
            copy = top / str(path.relative_to(source)).replace("KEY", key)
            files[copy] = saved(read(path).replace("{ROOT}", str(repo)))
            write(copy, files[copy])
    return files


def placed(space):
    return sorted(
        f"{m['scope']}{' archive' if m['archived'] else ''}: {m['text']}"
        for m in space.export()["memories"]
    )


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\n" + text.replace("\n- ", "\n* ")).encode("utf-8-sig"),
    ],
)
def test_a_tool_is_imported_once_with_its_conditions(space, home, repo, warnings, tool, saved):
    sources = lay_out(home, repo, saved)
    space.import_(from_=tool)
    assert placed(space) == sorted(EXPECTED[tool])
    assert space.import_(from_=tool).added == 0
    assert warnings == []
    assert {path: path.read_bytes() for path in sources} == sources


def test_the_command_offers_every_tool():
    assert tuple(TOOLS) == transfer.TOOLS


def test_tools_are_counted_and_a_dry_run_writes_nothing(space, cli, home, repo, tmp_path):
    lay_out(home, repo)
    before = files_below(tmp_path)
    assert {t.tool: t.count for t in space.importable()} == {t: len(m) for t, m in EXPECTED.items()}
    assert "Would import 5 memories" in cli("import", "--from", "Claude", "--dry-run").stdout
    assert files_below(tmp_path) == before


def test_tracked_files_can_be_passed_over(space, home, repo):
    lay_out(home, repo)
    git(repo, "add", ".github", ".cursor")
    found = {tool.tool: tool.files for tool in space.importable(tracked=False)}
    assert "copilot" not in found and found["cursor"] == [repo / ".cursorrules"]
    assert space.import_(from_="cursor", tracked=False).added == 1


def test_an_archived_topic_is_recalled_by_its_description(space, home, repo):
    lay_out(home, repo)
    space.import_(from_="claude")
    assert texts(space.recall("oven temperature")) == ["The kiln board is called Firing Curves."]


def test_a_worktree_shares_claudes_folder(home, repo, tmp_path):
    lay_out(home, repo)
    git(repo, "commit", "--allow-empty", "-qm", "first")
    git(repo, "worktree", "add", "-q", tmp_path / "side")
    assert Workspace(tmp_path / "side").import_(from_="claude").added == 4


def test_nothing_of_a_project_goes_to_global(space, home, repo, global_file):
    lay_out(home, repo)
    for route in ({"scope": "global"}, {"target": write(global_file)}):
        with pytest.raises(RefusedError, match="cannot be global"):
            space.import_(from_="cursor", **route)
    (home / ".copilot").mkdir()
    (home / ".copilot/copilot-instructions.md").symlink_to(repo / ".cursorrules")
    space.import_(from_="copilot")
    space.import_(".cursor/rules/web.mdc")
    space.import_(".serena")
    space.import_(home / ".claude/projects")
    assert {memory.partition(":")[0] for memory in placed(space)} == {"private", "private archive"}


def test_no_link_or_import_leads_out_of_the_project(space, repo, tmp_path):
    outside = write(tmp_path / "outside/diary.md", "- Mine alone")
    write("CLAUDE.md", "- Kept\n\n@../outside/diary.md\n")
    (repo / "CLAUDE.local.md").symlink_to(outside)
    (repo / ".claude").mkdir()
    (repo / ".claude/rules").symlink_to(outside.parent)
    problems = space.import_(from_="claude").problems
    assert sum("leads outside the project" in problem for problem in problems) == 3
    assert space.import_(".claude/rules").added == 0
    assert placed(space) == ["private: Kept"]


def test_an_import_keeps_what_governs_it_and_our_own_file_is_not_copied(space):
    write("GEMINI.md", "- Ours")
    write("CLAUDE.md", "@GEMINI.md\n\n## Never\n\n@docs/bad.md\n")
    write("docs/bad.md", "- Amend\n\n@../CLAUDE.md\n")
    space.import_(from_="claude")
    assert placed(space) == ["private: Never: Amend"]


def test_a_credential_and_a_bad_file_are_named_and_the_rest_is_imported(space, warnings):
    write(".claude/rules/a.md", f"- Fine\n- Use {TOKEN}\n")
    write(".claude/rules/b.md", b"- caf\xe9")
    write(".claude/rules/c.md", "---\npaths: src/**\n- Only there")
    space.import_(from_="claude")
    assert placed(space) == ["private: Fine"]
    said = "\n".join(warnings)
    assert re.search(r"(?s)a.md:2: .*GitHub token.*b.md:1 is not UTF-8.*c.md:1 opens front", said)
    assert TOKEN not in said


def test_a_folder_is_imported_without_its_index(space, tmp_path, warnings):
    folder = shutil.copytree(
        FIXTURES / "other-tools/home/.claude/projects/KEY/memory", tmp_path / "m"
    )
    assert space.import_(folder / "MEMORY.md").added == 0
    assert "import its folder" in warnings.pop()
    write(folder / "MEMORY.md", read(folder / "MEMORY.md") + "- [Gone](gone.md)\n- An older note\n")
    assert space.import_(folder).added == 4
    assert "global: An older note" in placed(space)
    assert "broken link at line 3" in warnings.pop()


@pytest.mark.parametrize("arguments", [(), ("a.md", "--from", "codex")])
def test_either_a_path_or_a_tool_is_needed(cli, repo, arguments):
    assert "either PATH or --from" in cli("import", *arguments, code=2).stderr


def test_a_serena_document_named_as_its_folder_keeps_its_topic(space):
    write(".serena/memories/memories.md", "Keep them short")
    space.import_(from_="serena")
    assert texts(space.memories(archived=True)) == ["memories: Keep them short"]
