"""Seeded memories and projects."""

import json
import random
import re
import zlib
from datetime import datetime, timedelta
from itertools import accumulate, cycle, islice
from pathlib import Path

from gemmamem import Workspace

HEADING = "## Gemini Added Memories"
RULES = "# Rules\n\nKeep changes small, and run `make test` before a commit.\n\n"
_SENTENCES = """The {Name} {part} listens on port {number} in {place}
Run `make {name}-{thing}` before you {act} the {part}
{Name} owns the {area} {part}, so ask before you {act} its {thing}s
Never {act} {area} {thing}s in {place} without a {thing} from {Name}
Prefers {tool} to {tool} for {quality} {thing}s in the {name} {part}
{Area} {thing}s live in `src/{name}/{thing}s.py`, not in the {part}
We moved the {name} {part} from {tool} to {tool} in {month}
If a {area} {thing} is {quality}, {act} it and tell {Name}
Use `{name}_{thing}()` to {act} a {thing}; the old helper is {quality}
Keep each {area} {thing} under {number} lines, as {Name} asked
{Tool} needs {NAME}_URL to be set, or the {part} cannot {act} {thing}s
Tests of the {name} {part} are {quality} on {place}, so retry them once
Always {act} the {area} {thing} after a change to `{name}.toml`
Customers of {Name} get their {area} {thing}s at the end of {month}
Do not {act} {quality} {thing}s by hand: the {name} {part} does that
A {thing} in {name} times out after {number} ms when {tool} is {quality}""".splitlines()
_SYLLABLES = "ba ko mi ten lor sha pre dux vi nal gro set um fi ra".split()
_NAMES = [a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in _SYLLABLES]
_ZIPF = list(accumulate(1 / (rank + 100) for rank in range(len(_NAMES))))
_WORDS = {
    "part": "service worker gateway queue dashboard database cache client scheduler proxy "
    "importer library plugin pipeline frontend router exporter indexer daemon console",
    "thing": "migration fixture invoice report schema token release branch snapshot route event "
    "template payload receipt label metric alert backup bundle coupon order ticket upload column",
    "area": "billing checkout search shipping login inventory pricing email analytics payroll "
    "catalogue support tax refund account mobile audit loyalty warehouse booking",
    "act": "deploy rename restart validate merge rotate export rebuild review archive sign "
    "publish format compress translate cancel approve regenerate resize lock",
    "quality": "slow flaky stale large nested empty legacy optional broken generated temporary "
    "encrypted unused public noisy experimental",
    "tool": "pnpm yarn Postgres Redis Kafka Docker Terraform pytest Vitest Bazel nginx Grafana "
    "Sentry Gradle Helm SQLite Playwright Celery ruff webpack",
    "place": "staging production CI development Windows macOS previews Frankfurt",
    "month": "January March April June August October November December",
}
_CHOICES = {slot: words.split() for slot, words in _WORDS.items()}


def facts(count: int, seed: int = 0) -> list[str]:
    """Return different sentences such as people save. Some are much like others."""
    rng = random.Random(seed)

    def word(slot: re.Match[str]) -> str:
        if (kind := slot[1].lower()) == "number":
            return str(rng.randrange(100, 9999))
        is_name = kind == "name"
        chosen = (
            rng.choices(_NAMES, cum_weights=_ZIPF)[0] if is_name else rng.choice(_CHOICES[kind])
        )
        if slot[1].isupper():
            return chosen.upper()
        return chosen.capitalize() if slot[1].istitle() else chosen

    found: dict[str, None] = {}
    while len(found) < count:
        found[re.sub(r"{(\w+)}", word, rng.choice(_SENTENCES))] = None
    return list(found)


def like(fact: str) -> str:
    """Return a fact that `add` finds similar to this one."""
    return f"{fact}, except in hotfixes"


def query(fact: str) -> str:
    """Return the words by which someone would look for this fact: its four rarest."""
    words = re.findall("[a-z]{4,}", fact.lower())
    return " ".join(sorted(words, key=lambda word: (word not in _NAMES, -len(word)))[:4])


def memory_file(path: Path, count: int, seed: int = 0, *, loose: bool = False) -> Path:
    """Write a file in which every third memory has cues, and every twentieth a `when`."""
    rng, bullets = random.Random(seed), []
    for number, fact in enumerate(facts(count, seed)):
        stamp = f"{datetime(2020, 1, 1) + timedelta(hours=number):%Y-%m-%d %H:%M}"
        if number % 2:
            stamp += f" #{rng.choice(_CHOICES['area'])}"
        if number % 3 == 2:
            stamp += f" cues:{','.join(rng.sample(_CHOICES['thing'], 3))}"
        if number % 20 == 19:
            stamp += f' when:{rng.choice(_CHOICES["area"])}/,"$ make {rng.choice(_NAMES)}"'
        bullets.append(f"- {fact} <!-- {stamp} -->\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{RULES}{HEADING}\n" + ("\n" if loose else "").join(bullets))
    return path


def package_file(folder: Path, seed: int) -> Path:
    """Write 20 memories. Every fourth such file is a loose list, and every fifth has an import."""
    path = memory_file(folder / "GEMINI.md", 20, seed, loose=seed % 4 == 3)
    if seed % 5 == 0:
        (folder / "STYLE.md").write_text(f"# Style\n\n{'. '.join(facts(5, -seed - 1))}.\n")
        path.write_text(path.read_text().replace(HEADING, f"@STYLE.md\n\n{HEADING}"))
    return path


def global_file(count: int, name: str = "GEMINI.md", *, loose: bool = False) -> Path:
    return memory_file(Path.home() / ".gemini" / name, count, seed=count, loose=loose)


def packages(root: Path, files: int) -> list[Path]:
    folders = [root, *(root / f"package{n}" for n in range(files - 1))]
    return [package_file(folder, n) for n, folder in enumerate(folders)]


def history(changes: int) -> None:
    """Put real changes on record, each an add that evicts, and repeat them up to `changes`."""
    global_file(500)
    for fact in facts(50, 1):
        Workspace().add(fact)
    (Path.home() / ".gemini/GEMINI.archive.md").unlink(missing_ok=True)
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
