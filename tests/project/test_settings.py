import pytest

from gemmamem import SettingsError
from gemmamem.agents.hook import respond
from tests.extraction.samples import chat
from tests.support import write


def test_settings_layer_and_name_their_mistakes(fake_space, home, warnings, monkeypatch):
    write(home / ".gemini/gemmamem.toml", '\ufeffdefault_scope = "Project"\r\nlimt = 3\r\n')
    assert fake_space.add("x", dry_run=True).memory.scope == "project"
    assert "Did you mean 'limit'?" in warnings[0]
    monkeypatch.setenv("GEMMAMEM_DEFAULT_SCOPE", "private")
    assert fake_space.add("x", dry_run=True).memory.scope == "private"
    monkeypatch.setenv("GEMMAMEM_LIMIT", "many")
    with pytest.raises(SettingsError, match="GEMMAMEM_LIMIT: limit must be a whole number"):
        fake_space.add("y", dry_run=True)


def test_a_project_cannot_choose_the_endpoint_or_turn_extraction_on(
    space, model, repo, monkeypatch
):
    monkeypatch.setenv("GEMMAMEM_AI_URL", "http://127.0.0.1:abc")
    with pytest.raises(SettingsError, match="ai_url"):
        space.extract(chat("I like tea"))
    write(".env", "GEMMAMEM_AI_URL=http://127.0.0.1:abc")
    respond("gemini", {"hook_event_name": "SessionEnd", "cwd": repo})
    assert space.extract("chat.json").status == "extracted"
    monkeypatch.setenv("GEMMAMEM_EXTRACT", "1")
    for text in ("extract = false", "not toml"):
        write(".gemmamem.toml", text)
        assert "is off" in space.extract(chat("more")).reason
