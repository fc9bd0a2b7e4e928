"""Seeded memories and projects."""

import json
import random
import zlib
from datetime import datetime, timedelta
from itertools import accumulate, cycle, islice
from pathlib import Path

from gemmamem import Workspace

HEADING = "## Gemini Added Memories"
RULES = "# Rules\n\nKeep changes small, and run `make test` before a commit.\n\n"
_COMMON = "the uses when before after tests should never always with for in service build".split()
_SYLLABLES = "ba ko mi ten lor sha pre dux vi nal gro set um fi ra".split()
_RARE = [a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in _SYLLABLES]
_ZIPF = list(accumulate(1 / (rank + 10) for rank in range(len(_RARE))))


def facts(count: int, seed: int = 0) -> list[str]:
    rng = random.Random(seed)
    found = []
    for _ in range(count):
        words = rng.choices(_COMMON, k=4) + rng.choices(_RARE, cum_weights=_ZIPF, k=6)
        rng.shuffle(words)
        found.append(" ".join(words).capitalize())
    return found


def memory_file(path: Path, count: int, seed: int = 0) -> Path:
    bullets = (
        f"- {fact} <!-- {datetime(2026, 1, 1) + timedelta(hours=n):%Y-%m-%d %H:%M} #work -->\n"
        for n, fact in enumerate(facts(count, seed))
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{RULES}{HEADING}\n{''.join(bullets)}")
    return path


def global_file(count: int, name: str = "GEMINI.md") -> Path:
    return memory_file(Path.home() / ".gemini" / name, count, seed=count)


def packages(root: Path, files: int, memories: int = 20) -> list[Path]:
    folders = [root, *(root / f"package{n}" for n in range(files - 1))]
    return [memory_file(folder / "GEMINI.md", memories, n) for n, folder in enumerate(folders)]


def history(changes: int) -> None:
    """Put real changes on record, each an add that evicts, and repeat them up to `changes`."""
    global_file(500)
    for fact in facts(50, 1):
        Workspace().add(fact)
    (Path.home() / ".gemini/GEMINI.archive.md").unlink()
    [log] = Path.home().rglob("changes.log")
    header, *lines = log.read_text().splitlines(keepends=True)
    real = [json.loads(line.partition(" ")[2]) for line in lines]
    repeated = islice(cycle(real), changes)
    lines = [_log_line([number, *change[1:]]) for number, change in enumerate(repeated, 1)]
    log.write_text(header + "".join(lines))


def _log_line(change: list[object]) -> str:
    """Return a line of the history's log: a checksum, then a list that starts with its number."""
    text = json.dumps(change, separators=(",", ":"))
    return f"{zlib.crc32(text.encode()):08x} {text}\n"
