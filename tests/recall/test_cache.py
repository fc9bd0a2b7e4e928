import os

from gemmamem.recall import index, keys
from tests.recall.samples import FACTS
from tests.support import files_below, section, texts, write


def test_the_cache_never_gives_a_stale_answer(space, home):
    assert texts(space.recall("fridays")) == FACTS[:1]
    times = os.stat("GEMINI.archive.md")
    write("GEMINI.archive.md", section("Deploys go out on Mondays"))
    os.utime("GEMINI.archive.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert space.recall("fridays") == []
    for path in (home / ".gemini/gemmamem/cache").iterdir():
        write(path, "damaged" * 100)
    [memory] = space.recall("mondays")
    assert (memory.archived, memory.line) == (True, 2)
    space.recall("mondays")
    space.delete(memory.id)
    assert not any(b"ondai" in d or b"onday" in d for d in files_below(home).values())


def test_a_delete_prunes_a_large_index_and_leaves_no_trace_in_it(space, home, monkeypatch):
    notes = [f"Service {n} is deployed by team {n % 97} on port {7 * n}" for n in range(6000)]
    secret, by_hand = "Meets Quirinus in Zanzibar", "Owes Xerxes a marimba"
    write("GEMINI.archive.md", section(*notes[:3000], secret, *notes[3000:], by_hand))
    [memory] = space.recall("zanzibar")
    write("GEMINI.archive.md", section(*notes[:3000], secret, *notes[3000:]))
    space.delete(memory.id)
    assert not any(
        word in data.lower()
        for data in files_below(home).values()
        for word in (b"uirinu", b"anzibar", b"erxe", b"arimba")
    )
    indexed = []
    monkeypatch.setattr(index, "memory_keys", lambda m: indexed.append(m) or keys.memory_keys(m))
    [last] = space.recall("41993")
    assert (last.text, last.line) == (notes[-1], 6001) and space.recall("zanzibar") == []
    assert 0 < len(indexed) < 500


def test_a_credential_that_is_removed_by_hand_leaves_the_index(space, home):
    write("GEMINI.archive.md", section("Likes tea", "Run mysql -u root -p Hx7kd92mq -pHx7kd92mq"))
    assert space.recall("mysql")
    write("GEMINI.archive.md", section("Likes tea"))
    assert space.recall("mysql") == []
    assert not any(b"7kd92mq" in data for data in files_below(home).values())
