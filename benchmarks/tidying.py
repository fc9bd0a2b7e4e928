"""`tidy --json` in the monorepo, and at ten times the memories."""

from pathlib import Path

from benchmarks import monorepo, samples
from benchmarks.harness import FEW, FLOOR, PROGRAM, Command, compare


def tidy(count: int, *extra: str) -> Command:
    def reset() -> None:
        with samples.memory_file(Path("GEMINI.md"), count).open("a") as file:
            file.writelines(f"- {fact}\n" for fact in extra)

    return Command([PROGRAM, "tidy", "--json"], before=reset, expect='"stale"' if extra else "[")


def growth(root: Path) -> None:
    compare("tidy 5,000", tidy(5000), 10, [tidy(500)], "at 500", FEW)


def in_monorepo(root: Path) -> None:
    for file in monorepo.build(root):
        file.unlink()
    listing = [FLOOR, Command(["git", "ls-files", "-co", "--exclude-standard"])]
    paths = [f"Part {n} is in area1/package1/gone{n}.py" for n in range(20)]
    compare("monorepo: tidy 500", tidy(480, *paths), 3, listing, "floor + ls-files", FEW)
    symbols = [f"Totals come from `compute_total_{n}()`" for n in range(20)]
    search = [*listing, Command(["sh", "-c", "git grep -qwF compute_total_0 -- '*.py'; true"])]
    compare(
        "monorepo: tidy 500, 20 symbols", tidy(480, *symbols), None, search, "those + a grep", FEW
    )


BENCHMARKS = [growth, in_monorepo]
