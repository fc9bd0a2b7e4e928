import pytest

from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry, Splice, fact_id
from gemmamem.markdown.splicing import apply
from gemmamem.markdown.stamps import NO_STAMP
from tests.support import HEADING as H
from tests.support import PROGRAM, read, run, section, write

CODE = "```sh\nmake reset\n```\n"
DATED = "- later <!-- 2026-03-01 15:45 -->\n"


def changed(text, command, *more):
    write("GEMINI.md", H + text)
    id = Document(H + text, "f").entries[0].id
    return run(PROGRAM, command, id, *more).stderr


@pytest.mark.parametrize(
    ("command", "line"),
    [("remove", 2), ("delete", 2), ("archive", 2), ("move --scope global", 2), ("edit Other", 3)],
)
def test_the_code_of_a_raw_memory_stays_and_is_announced(repo, command, line):
    said = changed(f"- Run:\n{CODE}- b\n", *command.split())
    assert f"GEMINI.md:{line}: the text that stood below" in said and "make reset" not in said
    assert read("GEMINI.md").endswith(f"{CODE}- b\n")


@pytest.mark.parametrize(
    ("text", "line"),
    [("- a\n\nMore.\n", 3), (f"- a\n{DATED}\nMore.\n", 4), ("- Steps:\n1. one\n", 2)],
)
def test_further_paragraphs_and_steps_are_announced(repo, text, line):
    assert f"GEMINI.md:{line}: the text" in changed(text, "remove")


@pytest.mark.parametrize(
    "text", ["- a\n- b\n\nText.\n", "- a\n\n## Next\n", "- a\n:::\n", f"{DATED}\nText.\n"]
)
def test_nothing_is_said_where_nothing_is_left(repo, text):
    assert "stood below" not in changed(text, "remove")


@pytest.mark.parametrize("raw", [f"- Run\n{CODE}", f"- Run:\n\n{CODE}", f"- Run:\n{CODE}- b\n"])
def test_a_new_memory_does_not_part_a_raw_one_from_its_code(raw):
    change = Splice([Entry.from_fact("new", NO_STAMP)])
    assert apply(Document(H + raw, "f"), change).text == f"{H}{raw}- new\n"


def test_recall_and_check_see_the_later_paragraphs_of_a_raw_memory(space):
    write("GEMINI.md", section("Reset the data.\n\nThen restart the zookeeper.", "Likes tea"))
    [memory] = space.recall("zookeeper")
    assert (memory.id, memory.line) == (fact_id("Reset the data."), 2)
    assert memory.text == "Reset the data. Then restart the zookeeper."
    assert [memory.text for memory in space.recall("reset")] == ["Reset the data."]
    assert [(finding.code, finding.line) for finding in space.check()] == [("loose-text", 4)]
