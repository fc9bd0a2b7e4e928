"""How often recall finds a relevant memory.

    python -m benchmarks.recall_quality FOLDER

Each JSON file in FOLDER has `memories` ({id, text, date}) and `queries` ({text, relevant}).
Set GEMMAMEM_SEMANTIC=1 to measure the blend.
"""

import json
import sys
from pathlib import Path

from benchmarks.harness import scene
from gemmamem import Workspace


def hits(data: dict, root: Path) -> list[bool]:
    space = Workspace(root)
    entries = [{"fact": memory["text"], "date": memory["date"]} for memory in data["memories"]]
    (root / "memory.json").write_text(json.dumps(entries))
    space.import_("memory.json", on_demand=True)
    texts = {memory["id"]: " ".join(memory["text"].split()) for memory in data["memories"]}
    return [
        any(m.text in {texts[id] for id in q["relevant"]} for m in space.recall(q["text"], limit=5))
        for q in data["queries"]
    ]


if __name__ == "__main__":
    everything = []
    for file in sorted(Path(sys.argv[1]).resolve().glob("*.json")):
        with scene(keep="GEMMAMEM_SEMANTIC") as root:
            found = hits(json.loads(file.read_text(encoding="utf-8")), root)
        print(f"{file.name:24} Hit@5 {sum(found) / len(found):.1%} of {len(found)}")
        everything += found
    print(f"{'all':24} Hit@5 {sum(everything) / len(everything):.1%} of {len(everything)}")
