import pytest

from tests.support import section, write
from tests.tidying.check_samples import found


@pytest.mark.parametrize(
    ("memory", "stale"),
    [
        ("The parser is in `src/old.py`.", True),
        ("See src/old.py:12 (and src/app.py)", True),
        ("Billing lives in legacy/billing/tax.rb", False),
        ("Settings are in `config.yaml`", False),
        ("Fixtures are in tests/data/", True),
        ("Removed by accident? It is in ./deploy.sh", True),
        ("The entry point is src/app.py, tested by app.py's twin", False),
        ("Handlers are in api/users.ts", False),
        ("See https://example.com/docs/a.md and github.com/org/repo/b.go", False),
        ("We use Node.js, Next.js/React, chart.js, lodash/fp.js and \\@types/node", False),
        ("Tests match src/**/*.test.ts, *.py, src/<name>.py and src/{a,b}.py", False),
        ("Use and/or, CI/CD, application/json, origin/main and feature/ branches", False),
        ("The bundle is dist/app.html; logs are in /var/log/a.txt and ~/b.txt", False),
        ("Runs on llama.cpp with discord.py; see docs.rs and get.docker.sh", False),
        ("Never add a setup.py", False),
        ("src/old.py was removed", False),
        ("Call `response.json()` and keep `.d.ts` files tidy", False),
    ],
)
@pytest.mark.git
def test_a_stale_path_is_one_that_the_project_should_have(space, memory, stale):
    write(".gitignore", "dist/\n")
    write("src/app.py")
    write("packages/server/api/users.ts")
    write("GEMINI.md", section(memory))
    assert found(space) == [("stale-path", "GEMINI.md", 2)] * stale
