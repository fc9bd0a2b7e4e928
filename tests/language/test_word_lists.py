import re

import pytest

from gemmamem.language.word_lists import any_of, word_list


def test_a_section_holds_its_own_words_and_no_comment():
    assert "c#" in word_list("programming-languages")
    assert "Fehler" in word_list("everyday-words", "de")
    assert not {"Fehler", "#", "[de]"} & word_list("everyday-words", "en")


def test_a_section_with_several_names_belongs_to_each():
    assert "never" in word_list("negations", "claim") & word_list("negations", "heading")
    assert "nunca" not in word_list("negations", "stale")


def test_a_misspelt_section_is_an_error():
    with pytest.raises(LookupError):
        word_list("negations", "claims")


def test_a_pattern_matches_whole_words_except_in_unspaced_scripts():
    pattern = any_of(["no", "avoid*", "instead_of", "不", "❌"])
    text = "note: no, avoiding no_cache instead of 我不用 x❌"
    assert re.findall(pattern, text) == ["no", "avoiding", "instead of", "不", "❌"]


def test_an_underscore_may_end_a_word():
    assert re.search(any_of(["never"], underscore_ends_word=True), "_never_")
