from urllib.parse import quote

from starlette.testclient import TestClient

from gemmamem.serving.http_api import create_app
from tests.rigs.servers import AUTHORISED, SECRET


def test_a_when_is_set_and_cleared_and_a_text_serves_as_an_id(space):
    client = TestClient(create_app(space, SECRET), "http://test/v1/users/ana", headers=AUTHORISED)
    text, when = "db/ needs a rollback?", ["db/", "$ make migrate"]
    assert (
        client.post("/memories", json={"text": text, "when": when}).json()["memory"]["when"] == when
    )
    address = f"/memories/{quote(text, safe='')}"
    assert client.patch(address, json={"pinned": True}).json()["when"] == when
    assert client.patch(address, json={"when": None}).json()["when"] == []
    assert client.delete(address).status_code == 204
