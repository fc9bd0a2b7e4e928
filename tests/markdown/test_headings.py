import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gemmamem import FileError
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.splicing import apply
from gemmamem.markdown.stamps import NO_STAMP, Stamp
from tests import strategies
from tests.support import HEADING

H = HEADING


def under(text, whole=False):
    return {entry.text: list(entry.under) for entry in Document(text, "f", whole=whole).entries}


def added(text, *headings, fact="new"):
    entry = Entry.from_fact(fact, NO_STAMP).with_under(headings)
    return apply(Document(text, "f"), Splice([entry])).text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- a\n### Git\n#### **Never**\n- b\n### Tools\n- c\n", [[], ["Git", "Never"], ["Tools"]]),
        ("Never:\n- a\n\n- b\n\nSome prose.\n\n- c\n", [["Never:"], ["Never:"], []]),
        ("Always:\n- a\nNever:\n- b\n**Rarely**\n\n- c\n", [["Always:"], ["Never:"], ["Rarely"]]),
        (
            "**Never**\n\nIn CI:\n- a\n\nAt home:\n- b\n\n---\n- c\n",
            [["Never", "In CI:"], ["Never", "At home:"], []],
        ),
        (
            "Do not\n- a\n\nNever do the following.\n- b\n\n> Avoid\n> these:\n\n- c\n",
            [["Do not"], ["Never do the following."], ["Avoid these:"]],
        ),
        (
            "Never:\n\n**Git**\n- a\n\n**CI**\n- b\n\nAlways:\n- c\n",
            [["Never:", "Git"], ["Never:", "CI"], ["Always:"]],
        ),
        (
            "**A**\n\n*Db*\n- a\n\n**B**\n\n*Db*\n- b\n\n**Long\ntitle**\n- c\n",
            [["A", "Db"], ["B", "Db"], ["Long title"]],
        ),
        (
            "Never:\n\n> A note.\n\n1. a\n```\nx\n```\n2. b\n\nProse.\n- c\n",
            [["Never:"], ["Never:"], []],
        ),
        (
            "<h4>A</h4>\n\n- a\n\n<details><summary>B</summary>\n\n- b\n\n</details>\n\n- c\n",
            [["A"], ["B"], []],
        ),
        ("Saved by the agent.\n\n- a\n\nMore notes\n- b\n:::\n- c\n", [[], [], []]),
        ("Never:\n<!-- a comment -->\n- a\n* b\n### \n- c\n", [["Never:"], ["Never:"], []]),
    ],
)
def test_a_memory_stands_under_its_headings_and_its_lead_in(text, expected, ending):
    found = under(f"# Title\n## Outer\n\n{H}{text}".replace("\n", ending))
    assert found == dict(zip("abc", expected, strict=True))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"# Notes\n- a\n## Never\n- b\n{H}- c\n", [[], ["Never"], []]),
        ("# Staging\n- a\n# Production\n- b\n", [["Staging"], ["Production"]]),
        ("- a\n# Never\n- b\n", [[], ["Never"]]),
        ("# Never:\n- a\n", [["Never:"]]),
    ],
)
def test_in_a_private_file_every_heading_counts_but_the_title(text, expected):
    assert list(under(text, whole=True).values()) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{H}\nNever:\n\n- a\n", f"{H}\n- new\n\nNever:\n\n- a\n"),
        (f"{H}\n**Never**\n- a\n", f"{H}\n- new\n\n**Never**\n- a\n"),
        (f"{H}- a\nNever:\n- b\n", f"{H}- a\n- new\nNever:\n- b\n"),
        (f"{H}\nIntro.\n\nNever:\n", f"{H}\nIntro.\n\n- new\n\nNever:\n"),
    ],
)
def test_a_new_memory_joins_no_list_under_a_lead_in(before, after):
    assert added(before) == after


@pytest.mark.parametrize(
    ("before", "headings", "after"),
    [
        ("", ["Never"], f"{H}\n### Never\n\n- new\n"),
        (f"{H}- a\n## B\n", ["A", "B"], f"{H}- a\n\n### A\n\n#### B\n\n- new\n\n## B\n"),
        (f"{H}NEVER:\n* a\n### B\n", ["Never"], f"{H}NEVER:\n* a\n* new\n### B\n"),
        (f"{H}### A\n\n### B\n", ["A"], f"{H}### A\n\n- new\n\n### B\n"),
        (f"{H}### A\n- a\n", ["A", "B"], f"{H}### A\n- a\n\n#### B\n\n- new\n"),
        (f"{H}- a\n\nFooter.\n\n---\n", ["A"], f"{H}- a\n\nFooter.\n\n### A\n\n- new\n\n---\n"),
        (f"{H[1:]}- a\n", ["A", "B"], f"{H[1:]}- a\n\n**A: B**\n\n- new\n"),
        (
            f"{H}- a\n<!-- x:start -->\n## X\n<!-- x:end -->\n",
            ["A"],
            f"{H}- a\n\n### A\n\n- new\n\n<!-- x:start -->\n## X\n<!-- x:end -->\n",
        ),
        ("", ["Ask @bob <!-- x"], f"{H}\n### Ask \\@bob <\\!-- x\n\n- new\n"),
    ],
)
def test_a_memory_joins_its_own_heading_which_is_made_if_need_be(before, headings, after):
    assert added(before, *headings) == after


@pytest.mark.parametrize("label", ["Always:", "**Always**"])
def test_taking_out_the_last_memory_under_a_lead_in_changes_no_other(label):
    document = Document(f"{H}Never:\n- a\n{label}\n- b\n", "f")
    after = apply(document, Splice(remove=document.entries[:1]))
    assert under(after.text) == {"b": [label.strip("*")]}


LABELS = ["Never", "Never:", "Sub", "In CI:", "a #", "1. x", "C# `y`", "@a/b", "<!-- x", "日本"]


@settings(max_examples=600)
@given(strategies.markdown(), st.lists(st.lists(st.sampled_from(LABELS), max_size=6), max_size=3))
def test_memories_arrive_under_their_headings_and_no_other_changes(text, headings):
    stamp = Stamp("2026-12-25 10:00")
    new = [Entry.from_fact(f"new {n}", stamp).with_under(h) for n, h in enumerate(headings)]
    try:
        before = Document(text, "f")
        after = Document(apply(before, Splice(new)).text, "f")
    except FileError as error:
        assert any(word in str(error) for word in ("never closes", "conflict", "indentation"))
        return
    assert [entry for entry in after.entries if entry.stamp != stamp] == before.entries
    assert sorted(e.key for e in after.entries if e.stamp == stamp) == sorted(e.key for e in new)
