import re

from starlette.testclient import TestClient

from gemmamem.page.app import PageApp
from gemmamem.page.auth import OwnerAuthenticator
from tests.support import read, section, write

ADDRESS = "http://127.0.0.1:8765"


def test_keeping_an_expired_memory_lifts_its_last_day(repo, global_file):
    write(global_file, section("The freeze is on <!-- 2020-01-01 09:00 until:2020-02-01 -->"))
    auth = OwnerAuthenticator(repo, 8765)
    client = TestClient(PageApp(auth), ADDRESS, headers={"Origin": ADDRESS})
    home = client.get(auth.link).url
    key = re.search(r'name="key" value="([^"]+)"', client.get(home.join("tidy")).text)[1]
    assert "Kept" in client.post(home.join("proposal"), data={"key": key, "decision": "keep"}).text
    assert read(global_file) == section("The freeze is on <!-- 2020-01-01 09:00 -->")
