import pytest

from gemmamem.language.shell import commands


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 1 && b || c; d | e\nf &", ["a 1", "b", "c", "d", "e", "f"]),
        ("A=1 B='x y' make T=2 2>&1", ["make T=2"]),
        ('rg -n \'git push; x\' "a\\"b" c\\ d', ['rg -n git push; x a"b c d']),
        ("git \\\n  push # don't", ["git push"]),
        ("cat <<'EOF' > x\ngit push\nit's\nEOF\nls", ["cat", "ls"]),
        (
            'git commit -m "$(cat <<EOF\nsay "hi\nEOF\n)" && ls',
            ["git commit -m $(cat <<EOF\n)", "ls"],
        ),
        ("echo '1<<n' && git push", ["echo 1<<n", "git push"]),
        ("if true; then (git push); fi", ["true", "git push", "fi"]),
        ("echo $(git rev-parse HEAD)", ["echo", "git rev-parse HEAD"]),
        ("/bin/bash -lc 'cd a && ls'", ["cd a", "ls"]),
        ("git push 'unclosed", []),
        ("git push " + "x" * 20_000, []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_line_is_split_into_its_commands(line, expected):
    assert [" ".join(command.words) for command in commands(line)] == expected


def test_the_files_of_redirections_are_no_words():
    assert commands("sort <in >>'a b' 2>err") == [(["sort"], ["in", "a b", "err"], 0)]
