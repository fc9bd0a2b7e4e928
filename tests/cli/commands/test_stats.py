import json

import pytest

from gemmamem.language.words import estimate_tokens
from gemmamem.markdown.document import Document
from tests.support import read


@pytest.mark.usefixtures("memories")
def test_stats_counts(cli, space):
    space.add("later", on_demand=True)
    assert json.loads(cli("stats", "--json").stdout) == {
        "total": 3,
        "explicit": 2,
        "automatic": 1,
        "archived": 1,
        "by_category": {"preference": 1, "project": 1},
        "by_scope": {"project": 3},
        "tokens": estimate_tokens(read("GEMINI.md")),
        "limit": 500,
    }
    assert "GEMINI.md, has 3 (1%)" in cli("stats").stdout


@pytest.mark.usefixtures("memories")
def test_each_file_is_parsed_once(cli, space, monkeypatch):
    space.add("Mine", scope="private")
    parsed, parse = [], Document.__init__

    def noting(document, text, *rest, **options):
        parsed.append(text)
        parse(document, text, *rest, **options)

    monkeypatch.setattr(Document, "__init__", noting)
    cli("stats")
    assert len(list(filter(None, parsed))) == 2
