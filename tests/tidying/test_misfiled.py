import pytest

from gemmamem.project.project import Project
from gemmamem.tidying.misfiled import project_references
from gemmamem.tidying.project_tree import ProjectTree
from tests.support import git, write

FILES = """README.md src/index.ts src/components/a.tsx tests/conftest.py tsconfig.json
vite.config.ts .github/workflows/ship.yml docs/adr/1.md src/billing/tax.py scripts/reindex.sh
src/tax_rules.py""".split()


def named(folder, text):
    folder.mkdir()
    git(folder, "init", "-q")
    for path in FILES:
        write(folder / path)
    write(folder / "package.json", '{"name": "web", "dependencies": {"date-fns": "1"}}')
    write(folder / "packages/ui/package.json", '{"name": "@acme/ui"}')
    write(folder / "py/pyproject.toml", '[project]\r\nversion = "1"\r\nname = "acme-jobs"\r\n')
    write(folder / "shop/package.json", '{"name": "fernshop"}')
    write(folder / "till/go.mod", "module example.com/acme/tillery\n")
    write(folder / "py/kilnlog/__init__.py")
    write(folder / "py/kilnlog/glazes/__init__.py")
    write(folder / "tests/fixtures/package.json", '{"name": "left-pad"}')
    return project_references(ProjectTree(Project(folder, pytest.fail)), [text])[0]


@pytest.mark.parametrize(
    ("project", "text", "part"),
    [
        ("acme-shop", "We deploy Acme-Shop on Fridays.", "acme-shop"),
        ("atlas", "Atlas uses Postgres 16", "atlas"),
        ("atlas", "Releases of atlas go out on Fridays", "atlas"),
        ("atlas", "The staging database for atlas is slow", "atlas"),
        ("shop", "In the shop repo, squash merges", "shop"),
        ("shop", "In shop, prices are in cents", "shop"),
        ("app", "Tax is worked out in src/billing/tax.py", "src/billing/tax.py"),
        ("app", "Run `./scripts/reindex.sh` after imports", "scripts/reindex.sh"),
        ("app", "Do not touch tax_rules.py", "tax_rules.py"),
        ("app", "Buttons come from @acme/ui.", "@acme/ui"),
        ("app", "acme-jobs needs Redis", "acme-jobs"),
        ("app", "In fernshop, prices are in cents", "fernshop"),
        ("app", "Fernshop uses Postgres", "fernshop"),
        ("app", "In tillery, wrap every error", "example.com/acme/tillery"),
        ("app", "The kilnlog package logs in UTC", "kilnlog"),
    ],
)
def test_a_memory_about_this_project_is_misfiled(tmp_path, project, text, part):
    assert named(tmp_path / project, text) == part


@pytest.mark.parametrize(
    ("project", "text"),
    [
        ("app", "The app should start quickly"),
        ("api", "In the api project, version every route"),
        ("test", "Test: always write one first"),
        ("my-app", "I name throwaway projects my-app"),
        ("python", "Python uses four spaces"),
        ("shop", "I shop on Fridays, at the shop next door"),
        ("music", "My taste in music is wide"),
        ("garden", "I have a garden"),
        ("music", "I listen to a lot of music"),
        ("acme-shop", "acme-shop-admin uses Vue"),
        ("acme-shop", "Use tabs in all my projects, acme-shop too"),
        ("app", "Keep README.md short, code in src/ and scripts in package.json"),
        ("app", "Export from src/index.ts; fixtures go in tests/conftest.py"),
        ("app", "I like src/components/, docs/adr/ and .github/workflows/ship.yml"),
        ("app", "Keep tsconfig.json strict and vite.config.ts small"),
        ("app", "Prefers date-fns and left-pad for the `web`"),
        ("app", "I bought this at a fernshop"),
        ("app", "In ui, less is more"),
        ("app", "For glazes, I like matt"),
        ("app", "Payroll is in src/payroll/run.py"),
    ],
)
def test_a_general_preference_is_not_misfiled(tmp_path, project, text):
    assert named(tmp_path / project, text) is None
