from hypothesis import given, settings
from hypothesis import strategies as st

from gemmamem.text.blocks import _outline, outline
from tests.strategies import LINES

RUNS = [["- a", "- `b` -->", "- **c**", "- d </pre>"], ["* a"] * 3, ['- "a"', "- (b)", "- \\# c"]]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from([[line] for line in LINES] + RUNS * 6), max_size=8))
def test_sparing_the_parser_plain_bullets_changes_nothing(runs):
    lines = [line for run in runs for line in run]
    assert outline(lines, "f") == _outline(lines, range(len(lines)), "f")
