import os

import pytest

from gemmamem import RefusedError
from tests.context.samples import body
from tests.support import read, write


def test_imports_are_inlined_once_and_never_from_code(space):
    write("GEMINI.md", "- See @a.md now\n- Ask @alice\n\n~~~\n@b.md\n~~~\n`x @b.md`\n\n@a.md\n")
    write("a.md", "---\nkey: 1\n---\nA\n=\n@GEMINI.md\n")
    write("b.md", "B")
    assert body(space) == (
        "- See a.md now\n- Ask @alice\n\n### A\nSee `GEMINI.md`.\n\n"
        "~~~\n@b.md\n~~~\n`x @b.md`\n\nSee `a.md`.\n"
    )


def test_an_import_in_a_link_definition_is_inlined(space):
    write("GEMINI.md", "[a]:\n@a.md\n")
    write("a.md", "A")
    assert body(space) == "[a]:\na.md\n\nA\n"


def test_imports_stop_five_deep(space, warnings):
    for number, name in enumerate(["GEMINI", *"abcdef"]):
        write(f"{name}.md", f"level{number}\n\n@{'abcdefg'[number]}.md\n")
    assert body(space).endswith("level5\n\n@f.md\n")
    assert "limit is 5" in warnings[0]


def test_imports_that_multiply_are_refused(space):
    for name, following in zip(["GEMINI", *"abcd"], "abcde", strict=True):
        write(f"{name}.md", f"@{following}.md " * 200)
    write("e.md", "x")
    with pytest.raises(RefusedError, match="32 MiB"):
        space.context(format="gemini")


def test_an_unreadable_file_warns_a_reader_and_stops_a_writer(cli, repo):
    write("GEMINI.md", "good")
    live = cli("refresh").stdout.strip()
    before = read(live)
    write("a/GEMINI.md", b"\xff")
    os.mkdir("b")
    os.mkfifo("b/GEMINI.md")
    result = cli("context", "--all")
    assert "good" in result.stdout and "a/GEMINI.md:1 is not UTF-8" in result.stderr
    assert "not a regular file" in cli("context", "b").stderr
    cli("refresh", code=1)
    assert read(live) == before
