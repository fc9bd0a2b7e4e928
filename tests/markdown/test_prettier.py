from gemmamem.markdown.entry import fact_id
from tests.support import HEADING, read, write

IGNORE = "<!-- prettier-ignore -->\n"


def test_a_list_is_marked_only_where_prettier_is_used_and_a_fact_is_at_risk(space):
    space.add("Edit __init__.py")
    write("web/.prettierrc", "{}")
    space.add("Use snake_case in `__init__.py`", for_="web", create=True)
    assert "prettier" not in read(space.memories()[0].file) + read("web/GEMINI.md")
    space.add("Edit __init__.py", for_="web")
    space.add("Plain", for_="web")
    assert read("web/GEMINI.md").startswith(f"{HEADING}\n{IGNORE}- Use snake_case")
    assert read("web/GEMINI.md").count("\n") == 6


def test_the_mark_goes_with_the_last_memory_of_its_list(space):
    write("GEMINI.md", f"{HEADING}\n{IGNORE}- a\n\n## Next\n")
    space.remove(fact_id("a"))
    assert read("GEMINI.md") == f"{HEADING}\n## Next\n"
