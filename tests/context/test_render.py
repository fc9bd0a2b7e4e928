import json
import shutil

import pytest

from gemmamem.markdown.markers import BEGIN, END
from tests.context.samples import body
from tests.support import FIXTURES, section, write

SHOP = """\
## Global: `~/.gemini/GEMINI.md`

Applies to every project.

### How I work

Answer briefly, and show the command before you run it.

#### Gemini Added Memories
- Prefers pnpm to npm
- Works in the Lisbon time zone

## Project: `GEMINI.md`

Applies to the whole project.

### Shop

An online shop: an HTTP API and a web front end.

#### Style

Name a test after the behaviour that it checks.

#### Gemini Added Memories
- Deploys go out on Fridays
- Prices are whole cents, never floats

## Directory: `packages/api/GEMINI.md`

Applies to `packages/api/` and below.

### API

Run the tests with `pytest -q`.

#### Gemini Added Memories
* Errors are returned as problem+json
"""


def test_the_chain_merges_into_a_document_that_reads_well(cli, repo, home):
    shutil.copytree(FIXTURES / "home", home, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "shop", repo, dirs_exist_ok=True)
    assert cli("context", "packages/api").stdout == SHOP
    assert (
        json.loads(cli("-C", "packages/api", "context", "--format", "json").stdout)["context"]
        == SHOP
    )


@pytest.mark.parametrize(("opening", "closer"), [("````sh", "````"), ("<!-- a", "-->")])
def test_an_unclosed_block_does_not_swallow_the_next_file(space, opening, closer):
    write("GEMINI.md", f"{opening}\n# x")
    write("a/GEMINI.md", "next")
    assert body(space).startswith(f"{opening}\n# x\n{closer}\n\n## Directory")


def test_a_fence_that_joins_a_list_once_generated_text_is_gone_swallows_nothing(space):
    write("GEMINI.md", f"- a\n\n{BEGIN}\n{END}\n  ```\ncode\n```\n")
    write("a/GEMINI.md", "next")
    assert "```\n```\n\n## Directory" in body(space)


def test_a_fence_that_leaves_html_once_generated_text_is_gone_swallows_nothing(space):
    write("GEMINI.md", f"</details>\n{BEGIN}\n{END}\n<pre>\n\n~~~")
    write("a/GEMINI.md", "next")
    assert "~~~\n</pre>\n~~~\n\n## Directory" in body(space)


def test_a_repeat_is_dropped_below_its_ancestor_but_not_beside_a_sibling(space):
    write("GEMINI.md", section("root"))
    write("a/GEMINI.md", section("Root.", "twin"))
    write("b/GEMINI.md", section("twin"))
    assert (body(space).lower().count("- root"), body(space).count("- twin")) == (1, 2)
