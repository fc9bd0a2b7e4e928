"""The API on the file store. `tests/external/serving` runs these again on PostgreSQL."""

import json
import re

import httpx
import pytest

from gemmamem.markdown.entry import fact_id
from tests.rigs.servers import AUTHORISED, SECRET, Server
from tests.support import TOKEN, files_below, read, section, write


@pytest.fixture
def api(model, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "3")
    with (
        Server(tmp_path / "log") as server,
        httpx.Client(base_url=server.url, headers=AUTHORISED, timeout=60) as client,
    ):

        def call(method, path, status, body=None, **options):
            path = path if path.startswith("/") else f"/v1/users/ana@example.com/{path}"
            response = client.request(method, path, json=body, **options)
            assert response.status_code == status, response.text
            return response.json() if response.content else None

        yield call


def test_a_user_adds_lists_edits_searches_and_erases(api, home, tmp_path):
    added = api("POST", "memories", 201, {"text": "Likes MARKER tea", "category": "Personal"})
    assert list(added) == ["status", "memory", "evicted", "similar", "replaced"]
    assert not {"file", "line"} & set(added["memory"])
    assert api("POST", "memories", 200, {"text": "likes marker tea."})["status"] == "duplicate"
    results = [api("POST", "memories", 201, {"text": t}) for t in ("'; --", "b", "# c")]
    assert results[-1]["evicted"][0]["text"] == "Likes MARKER tea"
    page = api("GET", "memories?limit=2&offset=1", 200)
    assert ([m["text"] for m in page["memories"]], page["total"]) == (["b", "'; --"], 3)
    assert api("GET", "memories?archived=true", 200)["total"] == 1

    old = results[1]["memory"]["id"]
    new = api("PATCH", f"memories/{old}", 200, {"text": "B2", "category": "x", "pinned": True})
    assert api("PATCH", f"memories/{new['id']}", 200, {"category": None}) == new | {
        "category": None
    }
    api("DELETE", f"memories/{old}", 404)
    api("DELETE", f"/v1/users/Ana@example.com/memories/{new['id']}", 404)
    api("DELETE", f"memories/{new['id']}", 204)

    context = api("GET", "context?query=MARKER", 200)
    assert context["context"].startswith("MEMORY CONTEXT\n\n- Likes MARKER tea")
    assert len(api("GET", "context", 200)["memories"]) == 2
    assert api("GET", "context?budget=5", 200)["memories"] == []
    assert api("GET", "stats", 200)["archived"] == 1
    assert len(api("GET", "export", 200)["memories"]) == 3

    api("DELETE", "memories/", 404)
    api("DELETE", "memories", 204)
    assert api("GET", "export", 200)["memories"] == []
    assert not any(b"MARKER" in data for data in files_below(home).values())
    assert not any(word in read(tmp_path / "log") for word in ("MARKER", SECRET, "ana@"))


def test_errors_are_json_with_a_cause(api):
    assert api("GET", "/healthz", 200, headers={"Authorization": ""}) == {"status": "ok"}
    for path in ("stats", "/openapi.json", "/nowhere"):
        assert "Bearer" in api("GET", path, 401, headers={"Authorization": "Bearer no"})["detail"]
    assert len(api("GET", "/openapi.json", 200)["paths"]) == 8
    assert "4 MiB" in api("POST", "memories", 413, content=iter([b" " * (1 << 20)] * 5))["detail"]
    for body in ({"text": TOKEN}, {"text": " "}, {"text": [TOKEN]}, {"text": "a", "target": "/x"}):
        assert TOKEN not in api("POST", "memories", 422, body)["detail"]
    as_json = {"Content-Type": "application/json"}
    for content in ("{", '{"text": "\\ud800"}', b"\xff"):
        api("POST", "memories", 422, content=content, headers=as_json)
    for name in ("%2E%2E", "d%FF", "a%2Fb"):
        api("GET", f"/v1/users/{name}/stats", 422)
    api("GET", "memories?limit=-1", 422)


def test_a_session_is_extracted_once(api, model):
    session = {"messages": [{"role": "user", "content": "I like tea"}]}
    model.script = [(404, {}, {})]
    api("POST", "sessions", 502, session)
    model.propose("Likes tea", "I like tea")
    [memory] = api("POST", "sessions", 200, session)["memories"]
    api("DELETE", f"memories/{memory['id']}", 204)
    assert api("POST", "sessions", 200, session)["status"] == "skipped"
    assert json.loads(model.requests[0]) == session["messages"]


def test_no_error_shows_a_path_of_the_server(api, home):
    file = write(home / ".gemini/gemmamem/users/ana@example.com/GEMINI.md", section(*"aabc"))
    said = [
        api("DELETE", f"memories/{fact_id('a')}", 422),
        api("PATCH", f"memories/{fact_id('b')}", 422, {"text": "c"}),
    ]
    write(file, b"\xff")
    said.append(api("GET", "memories", 503))
    assert not re.search(r"GEMINI|users/|--|gemmamem ", json.dumps(said))
    api("DELETE", "memories", 204)
    assert not file.parent.exists()


def test_a_fact_replaces_another_and_has_an_expiry_and_cues(api):
    old = api("POST", "memories", 201, {"text": "Lives in Lyon"})["memory"]
    new = {"text": "Is in Nice", "replaces": [old["id"]], "expires": "2999-01-01", "cues": ["city"]}
    assert api("POST", "memories", 201, new)["replaced"] == [old]
    [found] = api("GET", "context?query=city", 200)["memories"]
    assert (found["expires"], found["cues"]) == ("2999-01-01", ["city"])
    changed = api("PATCH", f"memories/{found['id']}", 200, {"expires": None})
    assert (changed["expires"], changed["cues"]) == (None, ["city"])
    assert api("GET", "memories", 200)["total"] == 1
