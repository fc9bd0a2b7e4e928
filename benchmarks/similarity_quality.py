"""How many repeats and replacements `add` and `tidy` find, and how many other pairs they raise.

python -m benchmarks.similarity_quality fixtures/months-b.json fixtures/months-c.json
"""

import json
import sys
from pathlib import Path

from benchmarks.harness import scene
from gemmamem import Workspace


def rates(data: dict, root: Path) -> dict[str, tuple[int, int, int]]:
    """Return, for each command, the pairs that it found, those that there are, and its strays."""
    space, texts = Workspace(root), {m["id"]: m["text"] for m in data["memories"]}
    pairs = [pair for pair in data["pairs"] if pair["kind"] != "both-true"]
    wanted = {(texts[pair["earlier"]], texts[pair["later"]]) for pair in pairs}
    raised = {"add": {(m.text, text) for text in texts.values() for m in space.add(text).similar}}
    similar = (proposal.memories for proposal in space.tidy() if proposal.kind == "similar")
    raised["tidy"] = {(older.text, newer.text) for older, newer in similar}
    return {name: (len(f & wanted), len(wanted), len(f - wanted)) for name, f in raised.items()}


if __name__ == "__main__":
    for file in [Path(name).resolve() for name in sys.argv[1:]]:
        data = json.loads(file.read_text(encoding="utf-8"))
        with scene() as root:
            for name, (found, wanted, strays) in rates(data, root).items():
                size = len(data["memories"])
                print(f"{file.name}, {name}: {found} of {wanted}; {strays} strays among {size}")
