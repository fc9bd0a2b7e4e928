import os
import resource

import pytest

from tests.support import PROGRAM, run, write


def huge(path, size):
    os.truncate(write(path), size)


def many_imports():
    for name in "abc":
        write(f"{name}.md", "a paragraph\n\n" * 1_000_000)
    write("GEMINI.md", "@a.md @b.md @c.md")


@pytest.mark.parametrize(
    ("prepare", "command", "limit"),
    [
        (lambda: huge("GEMINI.md", 1 << 40), "refresh", "16 MiB"),
        (lambda: huge("chat.json", 1 << 40), "extract chat.json", "256 MiB"),
        (lambda: huge("memory.json", 1 << 40), "import memory.json", "64 MiB"),
        (many_imports, "refresh", "32 MiB"),
        (lambda: write("GEMINI.md", "> " * 100_000), "refresh", "limit of 50"),
        (lambda: write("GEMINI.md", "- " * 100_000 + "x"), "add --scope project x", "limit of 50"),
        (lambda: os.mkfifo("GEMINI.md"), "add --scope project x", "not a regular file"),
        (lambda: None, "add " + "x" * 2001, "2,000"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused_within_a_cap(repo, prepare, command, limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    prepare()
    said = run(PROGRAM, *command.split(), code=1, preexec_fn=cap).stderr
    assert limit in said and "Traceback" not in said
