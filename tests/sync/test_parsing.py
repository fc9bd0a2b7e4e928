import gc

from gemmamem.markdown.document import Document
from gemmamem.sync.texts import parsed, parsing_once
from tests.support import git, section


def test_a_text_is_parsed_once_only_while_the_cache_is_in_use():
    text = section("a")
    with parsing_once():
        first = parsed(text, "global/GEMINI.md")
        assert parsed(text, "global/GEMINI.md") is first
    assert parsed(text, "global/GEMINI.md") is not first


def test_a_process_keeps_no_parsed_file_with_a_memory_that_was_synced_and_deleted(space, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "memories.git")
    memory = space.add("The mascot is an axolotl").memory
    space.sync(tmp_path / "memories.git")
    space.delete(memory.id)
    gc.collect()
    assert not [d for d in gc.get_objects() if type(d) is Document and "axolotl" in d.text]


def test_the_scope_and_not_the_files_name_says_whether_every_bullet_is_a_memory():
    assert parsed("- a\n", "projects/shop/MEMORY.archive.md").entries
    assert not parsed("- a\n", "global/MEMORY.md").entries
