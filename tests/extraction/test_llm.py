import time

import pytest

from tests.extraction.samples import chat
from tests.rigs.mock_http import completion
from tests.support import texts, write


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([(500, {}, {})] * 3, "status 500"),
        ([(400, {}, {})] * 3, "status 400"),
        ([(400, {}, [{"error": {"message": "API key not valid."}}])], "check GEMMAMEM_AI_KEY"),
        (["slow"] * 3, "no answer in 1 s"),
        ([completion('{"memories": []}', "length")], "cut off"),
        *[
            ([completion(text)], "JSON")
            for text in (
                "",
                None,
                '{"memories": [{"fa',
                '{"memories": 1}',
                '{"memories": [{"fact": "x"}]}',
            )
        ],
        ([(200, {}, {"choices": []})], "JSON"),
    ],
)
def test_a_failure_writes_nothing_shows_in_stats_and_can_be_retried(
    cli, space, model, script, cause
):
    model.script = list(script)
    model.propose("I prefer tabs")
    assert cause in cli("extract", chat("I prefer tabs"), code=1).stderr
    assert space.memories() == [] and "failed" in cli("stats").stdout
    cli("extract", "chat.json")
    assert "saved 1 memory" in cli("stats").stdout


def test_retry_after_is_honoured_and_a_fence_is_accepted(space, model):
    fenced = '```json\n{"memories": [{"fact": "Likes tea", "quote": "like tea"}]}\n```'
    model.script = [(429, {"Retry-After": "1"}, {}), completion(f"Here:\n{fenced}")]
    start = time.monotonic()
    assert texts(space.extract(chat("I like tea")).memories) == ["Likes tea"]
    assert time.monotonic() - start >= 1


@pytest.mark.parametrize("ending", ["/v1?", "/v1/?"])
def test_the_query_of_the_url_goes_after_the_whole_path(space, model, home, ending):
    query = "api-version=2024-10-21&key=a%2Bb%3D"
    write(home / ".gemini/gemmamem.toml", model.settings.replace("/v1", ending + query))
    space.extract(chat("I like tea"))
    assert model.queries == [query]


@pytest.mark.parametrize("refusals", [[], [400], [422], [400, 400]])
def test_a_refused_format_gives_way_to_a_looser_one(space, model, refusals):
    model.script = [(status, {}, {}) for status in refusals]
    model.propose("Likes tea", "I like tea")
    assert texts(space.extract(chat("I like tea")).memories) == ["Likes tea"]
    assert model.formats == ["json_schema", "json_object", None][: len(refusals) + 1]
