from hypothesis import given, settings
from hypothesis import strategies as st

from gemmamem.markdown.parser import Parsing, _outline, _outside_runs, outline
from tests.strategies import LINES

RUNS = [["- a", "- `b` -->", "- **c**", "- d </pre>"], ["* a"] * 3, ['- "a"', "- (b)", "- \\# c"]]
STARTS = ["1 a", "1.5", "1.", "2) a", "[a](b)", "[a]: b", "[a", "-x", "--", "#1", "##", "~/a", "🙂"]
RUNS += [["- a", f"- {start}", "- b"] for start in STARTS] + [["<x>"], ["</x>"], [":::"]]
RUNS += [["9. a", "10. b", "11. c"], ["2) a", "3) b", "1) c", "4) d", "5) e"], ["text"]]
RUNS += [["- a", "", "- b", " \t", "", "- c"], ["2. a", "", "3. b", "", "4. c"], [""], ["  d"]]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from([[line] for line in LINES] + RUNS * 2), max_size=8))
def test_sparing_the_parser_plain_bullets_changes_nothing(runs):
    lines = [line for run in runs for line in run]
    assert outline(lines, "f") == _outline(lines, range(len(lines)), Parsing("f"), "f")[0]


def test_a_loose_list_is_spared_the_parser_too():
    lines = [line for number in range(100) for line in (f"- Fact {number}", "")]
    assert _outside_runs(lines) == [0, 198, 199]
    assert outline(lines, "f").blocks[0].items == [range(n, n + 1) for n in range(0, 200, 2)]
