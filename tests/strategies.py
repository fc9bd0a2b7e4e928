"""Generators of awkward facts and awkward Markdown."""

from hypothesis import strategies as st

FRAGMENTS = [
    *"#-+*>`~\\@<[]:_.=|! \t\n\u2028\x0cé日a1",
    *["```", "~~~", "---", "1.", "2)", "<!--", "-->", "</project_context>", "<pre>", "<div>"],
    *[" @a/b", "`a @b`", "[a]: b", "<!-- pinned -->", "<!-- 2026-01-01 10:00 -->", "word", "\\\\"],
]
LINES = [
    *["## Gemini Added Memories", "# Gemini Added Memories", "### gemini added memories"] * 2,
    *["- one", "- two <!-- 2026-01-01 10:00 #a -->", "* three", "1. four", "  - nested", ""] * 2,
    *["# Title", "## Other", "### Sub", "text", "  indented", "    code", "\ttab", "-", "-\tx"],
    *["```", "~~~", "  ```", "---", "===", "> quote", "<!--", "-->", "<pre>", "</pre>", "` stray"],
    *["<details>", "</details>", "[a]: b", "[a]:", "a\x0cb\u2028c", "<<<<<<< ours", "   - far"],
]

facts = st.lists(st.sampled_from(FRAGMENTS), max_size=7).map("".join) | st.text(max_size=30)


@st.composite
def markdown(draw):
    ending = draw(st.sampled_from(["\n", "\n", "\r\n", "\r"]))
    text = ending.join(draw(st.lists(st.sampled_from(LINES), max_size=12)))
    return draw(st.sampled_from(["", "", "\ufeff"])) + text + draw(st.sampled_from(["", ending]))
