import tomllib

from tests.support import read


def test_allow_covers_reading_and_saving_only(cli, home):
    assert "without asking" in cli("install", "gemini", "--allow").stderr
    rules = tomllib.loads(read(home / ".gemini/policies/gemmamem.toml"))["rule"]
    allowed = {"save_memory", "recall_memories", "list_memories", "get_context", "plan_tidy"}
    assert {rule["toolName"] for rule in rules} == allowed
    assert not (home / ".gemini/settings.json").exists()
