import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gemmamem import FileError, RefusedError
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice, clean_fact
from gemmamem.markdown.imports import _backtick_regions, gemini_imports
from gemmamem.markdown.splicing import apply
from gemmamem.markdown.stamps import NO_STAMP, Stamp
from tests import strategies
from tests.support import FIXTURES, HEADING, read

H = HEADING


def added(text, fact="new", stamp=NO_STAMP):
    return apply(Document(text, "GEMINI.md"), Splice([Entry.from_fact(fact, stamp)]))


def only_inserts(old, new):
    kept = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    return len(new) > len(old) and new.endswith(old[kept:])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"{H}\n- new\n"),
        ("text", f"text\n\n{H}\n- new\n"),
        ("</details>\n", f"</details>\n\n{H}\n- new\n"),
        (f"{H}* a\n\n\n## B\n", f"{H}* a\n* new\n\n\n## B\n"),
        (f"{H}9.  a\n    b\n", f"{H}9.  a\n    b\n10.  new\n"),
        (f"{H}- a\n### Sub\n- b\n", f"{H}- a\n- new\n### Sub\n- b\n"),
        (f"{H}### Sub\n- b\n", f"{H}- new\n\n### Sub\n- b\n"),
        ("##\xa0Gemini Added Memories\n*\xa0a\n", "##\xa0Gemini Added Memories\n*\xa0a\n* new\n"),
        (f"{H}Intro.\n", f"{H}Intro.\n\n- new\n"),
        (f"{H}- ```\n  a\n  ```\ntext\n", f"{H}- ```\n  a\n  ```\n- new\n\ntext\n"),
        (f"{H[1:]}- a\n{H}- b\n{H}", f"{H[1:]}- a\n{H}- b\n- new\n{H}"),
        (f"\ufeff{H[:-1]}\r\n- a", f"\ufeff{H[:-1]}\r\n- a\r\n- new\r\n"),
        (f"{H}- a\n\n```\nnever closed\n", f"{H}- a\n- new\n\n```\nnever closed\n"),
    ],
)
def test_a_memory_goes_to_the_end_of_the_list_under_the_heading(before, after):
    assert added(before).text == after


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n\n```sh\nls\n", "GEMINI.md:3 opens a code fence"),
        ("<!-- a\n", "GEMINI.md:1 opens a comment"),
        ("<pre>\n", "GEMINI.md:1 opens an HTML block"),
        (f"{H}<<<<<<< a\n- a\n=======\n- b\n>>>>>>> b\n", "GEMINI.md:2 holds git conflict"),
        ("".join(f"{'  ' * n}- a\n" for n in range(60)), "limit of 50"),
    ],
)
def test_where_no_safe_write_exists_the_cause_is_named(text, message):
    with pytest.raises(FileError, match=message):
        added(text)


def test_a_list_ten_deep_hides_no_heading():
    text = "".join(f"{'  ' * n}- a\n" for n in range(12)) + f"\n{H}- b\n"
    assert [entry.text for entry in Document(text, "f").entries] == ["b"]


def test_an_import_in_code_is_escaped_only_after_a_stray_backtick():
    assert added("", "Run `npm i @a/b`").text.endswith("- Run `npm i @a/b`\n")
    result = added("a ` b\n", "Run `npm i @a/b`")
    assert result.text.endswith("- Run `npm i \\@a/b`\n")
    assert result.entries[0].text == "Run `npm i @a/b`"


def test_escaping_an_exposed_import_leaves_the_stamp_alone():
    stamp = Stamp("2026-03-01 00:00", unknown=("`a", "@b`"))
    assert added("` stray\n", "`a @b`", stamp).entries[0].stamp == stamp


@pytest.mark.parametrize("path", sorted((FIXTURES / "shapes").iterdir()), ids=lambda p: p.name)
@pytest.mark.parametrize(
    "saved",
    [str, lambda t: t.replace("\n", "\r\n"), lambda t: f"\ufeff{t}", str.rstrip],
    ids=["clean", "crlf", "bom", "unterminated"],
)
def test_files_as_people_save_them_read_alike_and_only_grow(path, saved):
    text = saved(read(path))
    found = [entry.text for entry in Document(text, "f").entries]
    assert found == [entry.text for entry in Document(read(path), "f").entries]
    assert len(found) == int(path.name[0])
    assert only_inserts(text, added(text).text)


@settings(max_examples=1500)
@given(strategies.markdown(), strategies.facts)
def test_add_refuses_with_a_cause_or_adds_exactly_the_fact(text, fact):
    stamp = Stamp("2026-12-25 10:00")
    try:
        result = added(text, clean_fact(fact), stamp)
    except (RefusedError, FileError) as error:
        assert re.search("empty|control|never closes|conflict|indentation", str(error))
        return
    entries = Document(result.text, "f").entries
    assert [entry.text for entry in entries if entry.stamp == stamp] == [" ".join(fact.split())]
    assert [entry for entry in entries if entry.stamp != stamp] == Document(text, "f").entries
    assert only_inserts(text, result.text)
    assert gemini_imports(result.text) == []


@settings(max_examples=1000)
@given(strategies.facts, st.sampled_from([NO_STAMP, Stamp(pinned=True)]))
def test_a_valid_fact_is_never_refused_by_a_clean_file(fact, stamp):
    if (fact := " ".join(fact.split())) and fact.isprintable():
        assert added(f"{H}- a\n", fact, stamp).entries[1][1:4:2] == (fact, stamp)


@given(st.text("` a", max_size=14))
def test_backticks_pair_as_in_gemini_cli(text):
    expected = [range(*found.span()) for found in re.finditer(r"(`+)[\s\S]*?\1", text)]
    assert _backtick_regions(text) == expected
