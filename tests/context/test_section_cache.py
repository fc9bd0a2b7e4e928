import os
import random
import time

import pytest

from gemmamem import FileError
from gemmamem.context import load, section_cache
from tests.context import random_edits
from tests.support import TOKEN, files_below, read, section, write


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that were parsed for a document."""
    names, parse = [], load.LoadedFile.document.func

    def noting(loaded):
        names.append(loaded.name)
        return parse(loaded)

    monkeypatch.setattr(load.LoadedFile.document, "func", noting)
    return names


@pytest.mark.parametrize("seed", range(4))
def test_an_update_equals_a_full_rebuild_after_any_edit(space, home, seed):
    rng, live, seen = random.Random(seed), space.refresh(), set()
    for _ in range(60):
        space.refresh(changed=random_edits.edit(rng, space, home))
        assert read(live) == random_edits.rebuilt(space)
        seen.add(read(live))
    assert len(seen) > 15


def test_only_what_a_change_touches_is_parsed(space, parsed):
    write("a/GEMINI.md", "@more.md\n" + section("Uses tabs"))
    write("a/more.md", "Imported")
    write("b/GEMINI.md", section("Uses pnpm"))
    live = space.refresh()
    parsed.clear()
    space.add("Likes tea")
    assert parsed == ["~/.gemini/GEMINI.md"]
    space.add("Uses pnpm")
    assert parsed[1:] == ["~/.gemini/GEMINI.md", "b/GEMINI.md"]
    assert read(live).count("Uses pnpm") == 1


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(space):
    path = write("a/GEMINI.md", "old")
    live, status = space.refresh(), path.stat()
    os.utime(write(path, "new"), ns=(status.st_atime_ns, status.st_mtime_ns))
    space.add("Likes tea")
    assert "new" in read(live)


def test_a_memory_expires_in_a_file_that_has_not_changed(space, monkeypatch):
    space.add("The freeze is on", expires="2999-01-01")
    assert "freeze" in read(space.refresh())
    monkeypatch.setattr(time, "strftime", lambda *_: "2999-01-02")
    assert "freeze" not in read(space.refresh())


def test_flaws_are_reported_each_time_and_no_credential_is_stored(space, home, warnings):
    write("GEMINI.md", f"Deploy with {TOKEN}\n")
    space.refresh()
    space.refresh()
    assert len(warnings) == 2 and warnings[0] == warnings[1]
    assert not any(TOKEN.encode() in data for data in files_below(home).values())
    write("GEMINI.md", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    space.add("Likes tea")
    space.delete(space.memories()[0].id)  # This one rebuilds in spite of the conflict.
    with pytest.raises(FileError, match="conflict"):
        space.refresh()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-5],
        lambda data: data.replace(b"tabs", b"taps"),
        lambda data: data.replace(b"%d" % section_cache.VERSION, b"0", 1),
    ],
    ids=["empty", "cut short", "altered", "another version"],
)
def test_a_cache_that_cannot_be_trusted_is_made_again(space, parsed, damage):
    write("GEMINI.md", section("Uses tabs"))
    live = space.refresh()
    cache, good = live.with_name("sections.cache"), read(live)
    write(cache, damage(cache.read_bytes()))
    space.refresh()
    space.refresh()
    assert read(live) == good
    assert parsed == ["GEMINI.md", "GEMINI.md"]


def test_a_cache_that_cannot_be_written_does_not_stop_a_refresh(space):
    cache = space.refresh().with_name("sections.cache")
    cache.unlink(missing_ok=True)
    cache.mkdir()
    write("GEMINI.md", "A rule")
    assert "A rule" in read(space.refresh())


def test_delete_leaves_no_trace_in_the_cache_of_a_document_that_is_gone(space, home):
    memory = space.add("Lives in Lyon").memory
    space.refresh().unlink()
    space.delete(memory.id)
    assert not any(b"Lyon" in data for data in files_below(home).values())
