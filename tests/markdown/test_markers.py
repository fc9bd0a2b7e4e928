import pytest

from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice
from gemmamem.markdown.splicing import apply
from gemmamem.markdown.stamps import NO_STAMP
from tests.support import HEADING as H

NEW = Entry.from_fact("new", NO_STAMP)
PAIRS = [
    ("<sync>", "</sync>"),
    ('<my_tool version="2">', "</my_tool>"),
    ("<!-- tool:start -->", "<!-- tool:end -->"),
    ("<!-- tool -->", "<!-- /tool -->"),
    (":::note", ":::"),
    ("{{ begin tool }}", "{{ end tool }}"),
    ("{{#tool}}", "{{/tool}}"),
    ("{% raw %}", "{% endraw %}"),
    ("{/* tool start */}", "{/* tool end */}"),
    ("[//]: # (BEGIN tool)", "[//]: # (END tool)"),
    ("[comment]: <> (start)", "[comment]: <> (end)"),
    ("BEGIN tool", "END tool"),
    ("TOOL_START", "TOOL_END"),
    ("--- begin tool ---", "--- end tool ---"),
    ("=== tool ===", "=== tool ==="),
    ("%% begin tool %%", "%% end tool %%"),
    ("#region tool", "#endregion"),
]


def texts(document):
    return [entry.text for entry in document.entries]


@pytest.mark.parametrize("inside", ["", "Theirs.\n", "- theirs\n", "\n- theirs\n\n"])
@pytest.mark.parametrize(("opener", "closer"), PAIRS)
def test_another_programs_block_stays_whole_and_gains_no_memory(opener, closer, inside):
    block = f"{opener}\n{inside}{closer}\n"
    document = Document(f"{H}- a\n{block}", "f")
    ours = document.entries[0]
    assert ours.text == "a"
    assert apply(document, Splice([NEW])).text == f"{H}- a\n- new\n{block}"
    assert apply(document, Splice(replace=[(ours, NEW)])).text == f"{H}- new\n{block}"
    emptied = apply(document, Splice(remove=[ours]))
    assert emptied.text == f"{H}{block}"
    assert apply(emptied, Splice([NEW])).text == f"{H}- new\n\n{block}"


@pytest.mark.parametrize("between", ["<x>\nText\n</x>", "</x>", "<br>", ":::", "[//]: # (x)"])
@pytest.mark.parametrize(("first", "second"), [("-", "-"), ("1.", "2.")])
def test_a_memory_below_a_marker_is_still_read(between, first, second):
    assert texts(Document(f"{H}{first} a\n{between}\n{second} b\n", "f")) == ["a", "b"]


@pytest.mark.parametrize(
    "line",
    [
        "end of the sentence",
        "Start the server first",
        "<https://example.com>",
        "<b>never</b>",
        "[the guide](docs/guide.md)",
        "{{name}} is replaced",
        "BACKEND only",
        "  </indented>",
    ],
)
def test_a_wrapped_line_is_no_marker(line):
    assert texts(Document(f"{H}- a\n{line}\n", "f")) == [f"a {line.strip()}"]


def test_a_comment_above_the_list_does_not_move_new_memories():
    start, block = f"{H}<!-- keep short -->\n- a\n", "<!-- BEGIN x -->\n<!-- END x -->\n"
    assert apply(Document(start + block, "f"), Splice([NEW])).text == f"{start}- new\n{block}"
