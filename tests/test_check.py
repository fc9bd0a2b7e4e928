import json
import os

import pytest

from tests.support import TOKEN, section, write


def found(space):
    return [(f.code, os.path.relpath(f.file), f.line) for f in space.check()]


def test_each_problem_has_its_code_and_place(cli, space, monkeypatch):
    write(
        "GEMINI.md",
        "@./gone.md\n@docs/a.md\nAsk @team\n~~~\n@docs/a.md\n~~~\n" + section("Use npm"),
    )
    write("docs/a.md", f"\nkey {TOKEN}\n")
    write("a/GEMINI.md", section("use NPM.", "Use pnpm, not npm", "Run scripts/gone.sh first"))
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
        ("similar", "a/GEMINI.md", 3),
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


@pytest.mark.parametrize(
    ("memory", "stale"),
    [
        ("The parser is in `src/old.py`.", True),
        ("See src/old.py:12 (and src/app.py)", True),
        ("Billing lives in legacy/billing/tax.rb", True),
        ("Settings are in `config.yaml`", True),
        ("Fixtures are in tests/data/", True),
        ("Removed by accident? It is in ./deploy.sh", True),
        ("The entry point is src/app.py, tested by app.py's twin", False),
        ("Handlers are in api/users.ts", False),
        ("See https://example.com/docs/a.md and github.com/org/repo/b.go", False),
        ("We use Node.js, Next.js/React, chart.js, lodash/fp.js and \\@types/node", False),
        ("Tests match src/**/*.test.ts, *.py, src/<name>.py and src/{a,b}.py", False),
        ("Use and/or, CI/CD, application/json, origin/main and feature/ branches", False),
        ("The bundle is dist/app.html; logs are in /var/log/a.txt and ~/b.txt", False),
        ("Runs on llama.cpp with discord.py; see docs.rs and get.docker.sh", False),
        ("Never add a setup.py", False),
        ("src/old.py was removed", False),
        ("Call `response.json()` and keep `.d.ts` files tidy", False),
    ],
)
def test_a_stale_path_is_one_that_the_project_should_have(space, memory, stale):
    write(".gitignore", "dist/\n")
    write("src/app.py")
    write("packages/server/api/users.ts")
    write("GEMINI.md", section(memory))
    assert found(space) == [("stale-path", "GEMINI.md", 2)] * stale
