"""The precision and recall of extraction, for any endpoint.

    GEMMAMEM_AI_URL=… GEMMAMEM_AI_MODEL=… python -m benchmarks.extraction_quality

A saved memory is right if it holds every keyword of a labelled fact that no other has matched.
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path

from benchmarks.harness import scene
from gemmamem import ModelError, Workspace

CHATS = Path(__file__).parent.parent / "fixtures" / "chats.json"


def evaluate(chats: list[dict], root: Path) -> Counter[str]:
    tally: Counter[str] = Counter()
    for chat in chats:
        tally["labelled"] += len(chat["facts"])
        try:
            result = Workspace(root).extract(chat["messages"], dry_run=True)
        except ModelError:
            tally["failed"] += 1
            continue
        if result.status == "skipped":
            sys.exit(f"Extraction was skipped: {result.reason}.")
        unmatched = [fact["keywords"] for fact in chat["facts"]]
        for memory in result.memories:
            match = next((k for k in unmatched if all(w in memory.text.lower() for w in k)), None)
            if match:
                unmatched.remove(match)
            tally.update(saved=1, right=bool(match))
        tally["rejected"] += result.rejected
    return tally


if __name__ == "__main__":
    chats = json.loads(CHATS.read_text(encoding="utf-8"))["chats"]
    with scene(keep="GEMMAMEM_AI_") as root:
        tally = evaluate(chats, root)
    print(f"{os.environ['GEMMAMEM_AI_MODEL']} on {len(chats)} model-labelled chats")
    for title, whole in (("precision", "saved"), ("recall", "labelled")):
        share = f"{tally['right'] / tally[whole]:.0%}" if tally[whole] else "undefined"
        print(f"{title}: {share} ({tally['right']} of {tally[whole]} {whole})")
    print(f"proposals rejected by the guards: {tally['rejected']}; failed chats: {tally['failed']}")
