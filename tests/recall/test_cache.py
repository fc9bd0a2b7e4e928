import os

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
