import pytest

from gemmamem import RefusedError


def test_a_mistyped_filter_is_an_error_not_an_empty_answer(space):
    for call in (lambda: space.export(scope="nope"), lambda: space.memories(source="auto")):
        with pytest.raises(RefusedError):
            call()
