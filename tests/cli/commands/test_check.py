import json

import pytest

from tests.support import section, write


def test_strict_fails_on_no_guess(cli, repo, global_file):
    write("src/billing/tax.py")
    write(global_file, section("Rates are in src/billing/tax.py"))
    stale = ["See src/old.py", "Ship with `make ship`", "Try `npm run e2e`", "Call `calc_vat()`"]
    write("GEMINI.md", section("Tabs are 2 wide", "Tabs are 4 wide", *stale))
    codes = {found["code"] for found in json.loads(cli("check", "--strict", "--json").stdout)}
    assert codes == {"similar", "misfiled"} | {
        f"stale-{kind}" for kind in ("path", "target", "script", "symbol")
    }


@pytest.mark.parametrize(
    "items", [["Likes tea", "Likes tea"], ["Frozen <!-- 2020-01-01 until:2020-02-01 -->"]]
)
def test_strict_fails_on_a_warning_that_is_certain(cli, repo, items):
    write("GEMINI.md", section(*items))
    assert "0 errors, 1 warning" in cli("check", "--strict", code=1).stderr
    cli("check")
