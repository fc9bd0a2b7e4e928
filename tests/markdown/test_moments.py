import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gemmamem import RefusedError
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.imports import gemini_imports
from gemmamem.markdown.moments import clean_moments, rank, rebased
from gemmamem.markdown.stamps import Stamp, moments_in
from tests.support import TOKEN, section

DATE = "2026-03-01 15:45"


def stamp_of(text):
    [entry] = Document(text, "f").entries
    assert entry.text == "fact" and moments_in(text) == [entry.stamp.when]
    return entry.stamp


def test_a_when_is_written_so_that_people_can_read_it():
    stamp = Stamp(DATE, when=("db/migrations/", "*.snap", "$ git push"))
    assert stamp.comment() == f'<!-- {DATE} when:db/migrations/,*.snap,"$ git push" -->'


@given(st.lists(st.text("ab $,\"'“`<>@%2-#\\/*é", min_size=1, max_size=12), min_size=1, max_size=3))
def test_any_moment_reads_back_and_stays_text(typed):
    try:
        when = clean_moments([*typed, "$ x pinned --> @y"])
    except RefusedError:
        assume(False)
    stamp = Stamp(DATE, when=when, unknown=("later",))
    text = section(f"fact {stamp.comment()}")
    assert stamp_of(text) == stamp and not list(gemini_imports(text))


@pytest.mark.parametrize(
    "typed",
    [
        'when:*.snap,"$ git push" pinned',
        "When: *.snap, $ git push PINNED",
        "pinned when:*.snap , '$ git push'",
        "when:*.snap,“$ git  push”, pinned",
        'when:*.snap,"$ git\n  push" pinned',
    ],
)
def test_a_when_may_be_typed_by_hand_or_wrapped(typed):
    stamp = stamp_of(section(f"fact <!-- {DATE} {typed} -->"))
    assert stamp == Stamp(DATE, pinned=True, when=("*.snap", "$ git push"))


@pytest.mark.parametrize(
    "when",
    [
        "$",
        "git push",
        "# note",
        "../up",
        "a\x07",
        "x" * 201,
        list("abcdefghijklmnopq"),
        f"$ x {TOKEN}",
    ],
)
def test_what_could_never_match_or_is_too_much_is_refused(when):
    with pytest.raises(RefusedError):
        clean_moments(when)


@pytest.mark.parametrize(
    ("moment", "command", "matches"),
    [
        ("$ git push", "git push origin main", True),
        ("$ git push", "git pushy", False),
        ("$ git push", "git", False),
        ("$ pytest", "uv run pytest -q", True),
        ("$ pytest", "uv run --frozen pytest", False),
        ("$ pytest", ".venv/bin/pytest", True),
        ("$ tools/nx e2e", "./tools/nx e2e", True),
        ("$ CI=1 git commit -m 'wip'", "git commit -m wip", True),
        ("$ make && make test", "make", False),
        ("$ nx", "./tools/nx e2e", False),
    ],
)
def test_a_prefix_may_begin_within_three_words(moment, command, matches):
    assert bool(rank([moment], [], [command.split()])) == matches


@pytest.mark.parametrize(
    ("when", "path", "matches"),
    [
        (["*.snap"], "a/b.snap", True),
        (["/b.snap"], "a/b.snap", False),
        (["./a"], "a/b.snap", True),
        (["db/"], "db", False),
        (["*.{ts,tsx}"], "a/b.tsx", True),
        (["*.ts,*.tsx"], "a/b.tsx", True),
        (["$id.tsx"], "routes/$id.tsx", True),
        (["db/"], "x/db/", True),
        (["a/**/[bc].py"], "a/c.py", True),
        (["*.py", "!gen/*.py"], "gen/a.py", False),
        (["*.py", "!gen/*.py"], "src/a.py", True),
    ],
)
def test_patterns_match_as_in_gitignore(when, path, matches):
    assert bool(rank(when, [path], [])) == matches


_NAMES = st.sampled_from(["a", "b", "[id]"])
_PATTERNS = st.builds(
    lambda start, segments, end: start + "/".join(segments) + end,
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(["a", "b", "*", "**", "?", "*.py"]), min_size=1, max_size=3),
    st.sampled_from(["", "/"]),
)


@given(
    _PATTERNS,
    st.lists(_NAMES, max_size=2),
    st.lists(_NAMES, max_size=2),
    st.lists(_NAMES, max_size=2),
)
def test_a_move_keeps_what_a_pattern_matches(pattern, above, between, below):
    assume(pattern.strip("/*"))  # Git and pathspec differ on patterns of wildcards alone.
    entry = Entry.from_fact("fact", Stamp(DATE, when=(pattern,)))
    deep = [*above, *between]
    from_above, from_deep = "/".join([*between, *below, "x.py"]), "/".join([*below, "x.py"])

    up = rebased(entry, deep, above).stamp.when
    assert bool(rank(up, [from_above], [])) == bool(rank([pattern], [from_deep], []))
    assert not between or not rank(up, ["other/x.py"], [])
    try:
        down = rebased(entry, above, deep).stamp.when
    except RefusedError:
        down = ()
    assert bool(rank(down, [from_deep], [])) == bool(rank([pattern], [from_above], []))
