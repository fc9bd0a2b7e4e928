"""How often the prompt hook gives the needed memory, and how often it rightly stays silent.

python -m benchmarks.prompt_quality fixtures/prompts-held-out.json
"""

import json
import sys
from pathlib import Path

from benchmarks.harness import scene
from gemmamem import Workspace
from gemmamem.agents.hook import respond
from gemmamem.markdown.escapes import escape


def rates(data: dict, root: Path) -> tuple[float, float]:
    """Return the share of related prompts that were served, and of unrelated ones left alone."""
    texts = {memory["id"]: memory["text"] for memory in data["memories"]}
    for memory in data["memories"]:
        Workspace(root).add(memory["text"], on_demand=True, cues=memory.get("cues"))

    def context(prompt: str) -> str:
        return respond("gemini", {"hook_event_name": "BeforeAgent", "cwd": root, "prompt": prompt})

    served = [escape(texts[case["needs"]]) in context(case["prompt"]) for case in data["related"]]
    silent = [not context(prompt) for prompt in data["unrelated"]]
    return sum(served) / len(served), sum(silent) / len(silent)


if __name__ == "__main__":
    for file in [Path(name).resolve() for name in sys.argv[1:]]:
        with scene(keep="GEMMAMEM_SEMANTIC") as root:
            served, silent = rates(json.loads(file.read_text(encoding="utf-8")), root)
        print(f"{file.name}: needed memory given {served:.0%}, silent when unrelated {silent:.0%}")
