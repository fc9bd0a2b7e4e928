from hypothesis import given
from hypothesis import strategies as st

from gemmamem.language.words import FOR_QUALIFIERS, FOR_QUOTES, folded, sentences, words


def test_a_sentence_ends_at_a_stop_that_is_not_inside_a_word():
    assert sentences("Use a.py. Why? 好。Then") == ["Use a.py.", "Why?", "好。", "Then"]
    assert sentences("Done.") == ["Done.", ""]


def test_a_caller_may_add_ends_and_skip_abbreviations():
    assert sentences("a\nb, e.g. c", also_at="\n") == ["a", "b, e.g.", "c"]
    assert sentences("b, e.g. c. d", skip_abbreviations=True) == ["b, e.g. c.", "d"]


def test_each_folding_keeps_what_its_use_needs():
    assert folded("Đừng’") == "dung'"
    assert folded("Đừng’", FOR_QUALIFIERS) == "đung'"
    assert folded("Đừng’", FOR_QUOTES) == "đừng'"


@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_words_are_the_same_beside_other_letters(text):
    assert words(text) == words(f"{text} я")[:-1]
