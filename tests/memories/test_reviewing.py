import pytest

from gemmamem import RefusedError
from tests.support import section, texts, write


def test_a_decision_is_one_change_and_ends_the_wait(space, global_file):
    write(global_file, section(*(f"{word} <!-- auto -->" for word in "abcd"), "mine"))
    decisions = ["keep", "move", "remove", "delete"]
    for memory, decision in zip(space.review(), decisions, strict=True):
        space.decide(memory.id, decision)
    assert space.review() == []
    assert texts(space.memories()) == ["a", "mine", "b"]
    assert [change.action for change in space.history()] == ["delete", "remove", "move", "edit"]
    with pytest.raises(RefusedError, match="keep, move"):
        space.decide(space.memories()[0].id, "drop")
