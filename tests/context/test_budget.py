import json

from gemmamem.language.words import estimate_tokens
from tests.support import section, write


def test_a_budget_drops_distant_and_old_memories_first(space, global_file, warnings):
    pad = "words " * 20
    dated = [
        f"{name} {pad}<!-- {stamp} -->"
        for name, stamp in [
            ("new", "2026-02-01"),
            ("old", "2026-01-01"),
            ("kept", "2025-01-01 pinned"),
        ]
    ]
    write(global_file, "My rule.\n" + section(*dated))
    write("GEMINI.md", section(f"near {pad}"))
    full = estimate_tokens(space.context())

    def left_out(budget):
        data = json.loads(space.context(budget=budget, format="json"))
        assert "My rule." in data["context"] and "kept" in data["context"]
        return [memory["text"].split()[0] for memory in data["left_out"]]

    assert (left_out(full), warnings) == ([], [])
    assert left_out(full - 1) == ["old"]
    assert "Left out 1 memory" in warnings[0]
    assert left_out(1) == ["old", "new", "near"]
    assert "over the budget" in warnings[-1]
