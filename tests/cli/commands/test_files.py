import json

from tests.support import section, write


def test_files_draws_a_tree(cli, repo):
    for path in ("GEMINI.md", "a/GEMINI.md", "a/b/GEMINI.md", "c/GEMINI.md"):
        write(path, section("x"))
    assert [line[:17] for line in cli("files", "--all").stdout.splitlines()[:4]] == [
        "GEMINI.md        ",
        "  a/GEMINI.md    ",
        "    a/b/GEMINI.md",
        "  c/GEMINI.md    ",
    ]
    assert json.loads(cli("files", "--json").stdout) == [
        {
            "path": str(repo / "GEMINI.md"),
            "scope": "project",
            "memories": 1,
            "tokens": 8,
            "owner": None,
        }
    ]
