import pytest

from gemmamem.language.words import estimate_tokens


@pytest.mark.usefixtures("memories")
def test_recall_in_a_pipe_fits_its_budget_and_says_what_it_left_out(cli):
    assert cli("recall").stdout.startswith(
        "MEMORY CONTEXT\n\npreference:\n- Prefers tea (2026-03-01)\n"
    )
    block = cli("recall", "--budget", 40).stdout
    assert estimate_tokens(block) <= 40 and "(2 memories left out.)" in block
