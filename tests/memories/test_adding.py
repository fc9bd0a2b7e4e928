from tests.support import TOKEN, read


def test_a_dry_run_shows_a_diff_and_creates_nothing(cli, repo, home):
    assert "\n+- x <!--" in cli("add", "--dry-run", "--scope", "private", "x").stdout
    assert not (home / ".gemini").exists()


def test_a_credential_is_refused_unechoed_unless_allowed(cli, repo, global_file):
    result = cli("add", "-", input=f"fine\nkey {TOKEN}\n", code=1)
    assert "GitHub token" in result.stderr and TOKEN not in result.output
    assert not global_file.exists()
    cli("add", "--allow-secret", f"key {TOKEN}")
    assert read(global_file).endswith(" allowed -->\n")


def test_an_on_demand_fact_costs_nothing_until_it_is_added_again(space):
    assert space.add("rare", on_demand=True, category="ops").memory.archived
    assert space.add("rare", on_demand=True).status == "duplicate"
    assert (space.context(), space.stats().archived) == ("", 1)
    memory = space.add("Rare.").memory
    assert (memory.archived, memory.category, space.stats().archived) == (False, "ops", 0)
