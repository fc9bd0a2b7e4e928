"""Memory files, under the real Prettier."""

import json
import random

import pytest

from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice, fact_id
from gemmamem.markdown.prettier import blocks_at_risk
from gemmamem.markdown.splicing import apply
from gemmamem.markdown.stamps import Stamp
from tests.rigs import prettier
from tests.support import HEADING, TOKEN, read, write

LONG = "Nobody may merge to the main branch while the warehouse move is going on"
MARKUP = [
    "Edit __init__.py, *.ts and **/*.js, or a*b*c",
    "Keep ` padded ` and ``double`` code, C:\\dir\\_x, <T>, &amp; and [a]( b )",
    "日本語のテキストはとても長い場合があります。English混在のテキストも長い場合があります。" * 2,
]


def said(space):
    both = space.memories() + space.memories(archived=True)
    return [vars(memory) | {"line": None} for memory in both]


@pytest.mark.parametrize("wrap", prettier.WRAPS)
def test_every_kind_of_stamp_survives(space, wrap):
    labels = [
        {},
        {"category": "project", "pin": True},
        {"expires": "2020-01-31"},
        {"expires": "2999-01-31", "cues": "login,__form__,*glob*", "category": "a_b"},
    ]
    for number in range(24):
        space.add(LONG + " x" * number, scope="project", **labels[number % 4])
    space.add(f"{LONG} with {TOKEN.replace('_', '_a')}", scope="project", allow_secret=True)
    with open("GEMINI.md", "a") as file:
        file.write(f"- {LONG} too <!-- 2026-01-01 10:00 auto by me -->\n  and more\n  - nested\n")
    before, context = said(space), space.context().split()
    assert prettier.passes("GEMINI.md")
    prettier.rewrite("GEMINI.md", wrap=wrap)
    assert ("\n  <!-- 20" in read("GEMINI.md")) == (wrap == "always")
    assert said(space) == before and space.context().split() == context
    assert "[redacted]" not in space.recall("ghp")[0].text


@pytest.mark.parametrize("wrap", prettier.WRAPS)
@pytest.mark.parametrize(
    "sign", [(".prettierrc", "{}"), ("package.json", json.dumps({"scripts": {"f": "prettier ."}}))]
)
def test_where_prettier_is_used_it_changes_no_fact(space, wrap, sign):
    write(*sign)
    space.add_many(["Plain", *MARKUP], scope="project")
    space.archive(fact_id(MARKUP[0]))
    before = said(space)
    assert prettier.passes("GEMINI.md", "GEMINI.archive.md")
    prettier.rewrite("GEMINI.md", "GEMINI.archive.md", wrap=wrap)
    assert said(space) == before and MARKUP[0] in read("GEMINI.archive.md")
    assert read("GEMINI.md").count("prettier-ignore") == 1


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Rules\n\nBe brief.\n",
        HEADING,
        f"{HEADING}\n## Next\n",
        f"{HEADING}\n- a\n\n- b\n\n- c\n\n## Next\n",
        f"{HEADING}\n- a\n\n  More.\n",
        f"{HEADING}\n1. a\n1. b\n",
        f"{HEADING}\n1. a\n2. b\n3. c\n",
        f"{HEADING}\nNever:\n\n- a\n- b\n",
    ],
)
def test_a_file_that_passed_still_passes_after_each_change(space, global_file, text):
    write(".prettierrc", "{}")
    write(global_file, f"{HEADING}### Git\n#### Never in __init__.py\n- Force-push\n")
    versions = [write("versions/before.md", text)]
    write("GEMINI.md", text)
    steps = [
        lambda: space.add("new", scope="project"),
        lambda: space.remove(*(m.id for m in space.memories(scope="project") if m.text == "b")),
        lambda: space.move(fact_id("Force-push"), scope="project"),
        lambda: space.add(MARKUP[0], scope="project"),
        lambda: space.remove(fact_id("new"), fact_id(MARKUP[0])),
        space.undo,
        lambda: space.clear(scope="project"),
    ]
    for number, step in enumerate(steps):
        step()
        versions.append(write(f"versions/{number}.md", read("GEMINI.md")))
    assert prettier.passes(*versions), [read(version) for version in versions]


@pytest.mark.parametrize("wrap", prettier.WRAPS)
def test_a_fact_that_is_thought_safe_is_safe(wrap):
    pieces = [*"-+#>=!:.,;'\"()]}/@%^?é한1", "1.", "a_b", "`a  *b`", "---", "word", "https://a.b/c"]
    rng, empty = random.Random(1), Document(HEADING, "f")
    facts = (
        " ".join("".join(rng.choices([*pieces, *" " * 15], k=rng.randint(1, 70))).split())
        for _ in range(600)
    )
    entries = [Entry.from_fact(fact, Stamp("2026-01-01 10:00")) for fact in facts if fact]
    safe = [e for e in entries if not blocks_at_risk(empty, apply(empty, Splice([e])))]
    document = apply(empty, Splice(safe))
    formatted = prettier.formatted(document.text, wrap)
    assert len(safe) > 200
    assert [e.text for e in Document(formatted, "f").entries] == [e.text for e in safe]
    assert wrap == "always" or formatted == document.text
