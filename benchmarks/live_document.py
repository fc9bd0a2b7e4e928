"""A live document of 2,000 memory files with 20 memories each, of which one file changes."""

from pathlib import Path

from benchmarks import samples, watching
from benchmarks.harness import PROGRAM, ROUNDS, Command, call, compare


def _build(root: Path) -> list[Path]:
    """Lay the memory files out as in the monorepo at ten times its size."""
    folders = [root, *(root / f"area{n % 20}" / f"package{n}" for n in range(1, 2000))]
    return [samples.memory_file(folder / "GEMINI.md", 20, n) for n, folder in enumerate(folders)]


def add(root: Path) -> None:
    _build(root)
    live = Path(call(PROGRAM, "refresh"))

    def start_over() -> None:
        samples.global_file(20)
        call(PROGRAM, "refresh")

    command = Command([PROGRAM, "add", "Prefers pnpm"], before=start_over)
    compare("add, with a live document of 2,000 files", command, 4, rounds=min(ROUNDS, 15))
    assert "Prefers pnpm" in live.read_text()


def watch(root: Path) -> None:
    files = _build(root)
    with watching.watcher() as (_, live):
        watching.latency("watch, save to document, 2,000 files", files, live, 200)


BENCHMARKS = [add, watch]
