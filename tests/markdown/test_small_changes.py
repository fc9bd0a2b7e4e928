"""Each short cut for a small change gives what the whole work would."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gemmamem import RefusedError
from gemmamem.markdown import document as documents
from gemmamem.markdown.compare import Revision, changed_copies
from gemmamem.markdown.document import Document, differing_items
from gemmamem.markdown.entry import Entry, Splice, clean_fact
from gemmamem.markdown.redaction import without_credentials
from gemmamem.markdown.splicing import apply
from gemmamem.markdown.stamps import NO_STAMP
from tests.strategies import facts
from tests.support import section

RUN = "- a\n- b\n- c\n- d\n"


def entry(fact):
    return Entry.from_fact(fact, NO_STAMP)


@pytest.mark.parametrize(
    ("item", "fact"),
    [
        ("USE  pnpm. <!-- 2026-01-01 10:00 -->", "use pnpm"),
        ("Use\n  pnpm", "Use pnpm."),
        ("Cafe\u0301 STRASSE", "Café Straße"),
        ("Straße", "STRASSE"),
        ("1\\. Ask \\@bob", "1. Ask @bob"),
        ("周五部署。", "周五部署"),
        ("🙂", "🙂."),
    ],
)
def test_a_duplicate_is_found_however_it_is_spelled(item, fact):
    document = Document(section("Use pnpm twice", item, "Other"), "f")
    assert [found.lines.start for found in document.duplicates_of([entry(fact)])] == [2]


@given(facts, st.sampled_from([str, str.upper, str.lower, str.title]))
def test_seeking_duplicates_finds_what_reading_every_item_does(text, respelled):
    try:
        held, sought = entry(clean_fact(text)), entry(clean_fact(respelled(text)))
    except RefusedError:
        return
    file = section("Other", held.body)
    expected = [item for item in Document(file, "f").items if item.entry.id == sought.id]
    assert Document(file, "f").duplicates_of([sought]) == expected


def test_versions_differ_only_between_their_shared_ends():
    before, after = (Document(section(*items), "f") for items in ("abcde", "abXYde"))
    assert [[i.entry.text for i in items] for items in differing_items(before, after)] == [
        ["c"],
        ["X", "Y"],
    ]
    assert [i.entry.text for i in differing_items(before, after, [2, 4])[0]] == ["b", "c", "d"]


def test_adding_to_a_long_list_reads_only_the_new_item(monkeypatch):
    read, real = [], documents._entry
    monkeypatch.setattr(documents, "_entry", lambda lines: read.append(lines) or real(lines))
    before = Document(section(*(f"Fact {n}" for n in range(1000))), "f")
    after = apply(before, Splice([entry("Use pnpm")]))
    removed, [added] = changed_copies(Revision(before, after), {})
    assert (removed, added.lines, added.line) == ([], "- Use pnpm\n", 1002)
    assert read == [["- Use pnpm"]]


@pytest.mark.parametrize(
    ("last", "more"),
    [
        ("Plain\n", "- Also plain\n"),
        ("Plain\n", "- The password is a1b2c3d4e5f6g7\n"),
        ("The password is\n", "  a1b2c3d4e5f6g7\n"),
        ("Plain\n", "- Das mot de\n  passe est a1b2c3d4e5f6g7\n"),
        ("Plain\n", f"- ghp\\_{'a1' * 18}\n"),
    ],
)
@pytest.mark.parametrize("below", ["", "- Below\n"])
@pytest.mark.parametrize("first", ["First", "Reworded"])
def test_a_credential_added_to_a_clean_text_is_withheld(last, more, below, first):
    clean = f"{section('First')}- {last}{below}"
    changed = f"{section(first)}- {last}{more}{below}"
    assert without_credentials(clean) == clean
    assert "a1" not in without_credentials(changed)
