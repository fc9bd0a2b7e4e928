import pytest

from gemmamem.markdown.entry import fact_id
from tests.support import TOKEN, files_below, read, section, write


def test_remove_and_undo_print_the_text(cli, repo):
    write("GEMINI.md", section("a", "Use npm", "c"))
    assert "Use npm" in cli("rm", fact_id("Use npm")).stdout
    assert read("GEMINI.md") == section("a", "c")
    assert f"+ {fact_id('Use npm')}  Use npm" in cli("undo").stdout
    assert read("GEMINI.md") == section("a", "Use npm", "c")


@pytest.mark.parametrize(("fact", "whose"), [(TOKEN, []), ("a", ["--user", "ana b"])])
def test_what_could_not_come_back_is_refused_with_a_command_that_works(cli, repo, fact, whose):
    cli("add", "--allow-secret", *whose, fact)
    said = cli("remove", fact_id(fact), *whose, code=1).stderr
    assert f"`gemmamem delete {fact_id(fact)}" in said and ("'ana b'" in said) == bool(whose)
    assert fact in cli("list", *whose).stdout


def test_with_history_off_it_is_for_good_and_says_so(cli, repo, home, monkeypatch):
    cli("add", "quokka")
    monkeypatch.setenv("GEMMAMEM_HISTORY_DAYS", "0")
    said = cli("remove", fact_id("quokka")).stderr
    assert "for good" in said and "gemmamem undo" not in said
    assert not any(b"quokka" in data for data in files_below(home).values())
    assert "history_days" in cli("undo", code=1).stderr
