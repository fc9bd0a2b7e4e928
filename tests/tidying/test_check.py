import json

import pytest

from tests.support import TOKEN, section, write
from tests.tidying.check_samples import found


@pytest.mark.posix
def test_each_problem_has_its_code_and_place(cli, space, monkeypatch):
    write(
        "GEMINI.md",
        "@./gone.md\n@docs/a.md\nAsk @team\n~~~\n@docs/a.md\n~~~\n" + section("Use npm"),
    )
    write("docs/a.md", f"\nkey {TOKEN}\n")
    write(
        "a/GEMINI.md",
        section("use NPM.", "Tabs are 2 wide", "Run scripts/gone.sh", "Tabs are 4 wide"),
    )
    write("b/GEMINI.md", b"\n\xff")
    write("c/GEMINI.md", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n\n```\n")
    write(".gemini/GEMINI.md", "tucked away")
    write("d/gemini.md", section("wrong case"))
    write("docs/gemini.md", "A page about Gemini")
    monkeypatch.setenv("GEMMAMEM_LIMIT", "2")
    assert sorted(found(space)) == [
        ("accidental-import", "GEMINI.md", 3),
        ("accidental-import", "GEMINI.md", 5),
        ("broken-import", "GEMINI.md", 1),
        ("conflict-markers", "c/GEMINI.md", 1),
        ("duplicate", "a/GEMINI.md", 2),
        ("not-loaded", ".gemini/GEMINI.md", 1),
        ("not-loaded", "d/gemini.md", 1),
        ("oversized", "a/GEMINI.md", 1),
        ("secret", "docs/a.md", 2),
        ("similar", "a/GEMINI.md", 5),
        ("stale-path", "a/GEMINI.md", 4),
        ("unclosed-block", "c/GEMINI.md", 7),
        ("unreadable", "b/GEMINI.md", 2),
    ]
    result = cli("check", code=1)
    assert "GEMINI.md:1: error [broken-import]" in result.stdout and TOKEN not in result.output


def test_stale_documents_are_warnings(cli, space):
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    write("GEMINI.md", "old\n\n@.gemini/GEMINI.md")
    write(".gemini/GEMINI.md", "imported, so it is loaded")
    space.refresh()
    space.snapshot()
    assert found(space) == []
    write(".gemini/GEMINI.md", "new")
    findings = json.loads(cli("check", "--json").stdout)
    assert [(f["code"], f["severity"]) for f in findings] == [("stale-document", "warning")] * 2
