import json
import re

from gemmamem.markdown.entry import fact_id


def test_history_reads_like_a_short_log(cli, space):
    space.add("Uses npm", scope="project")
    said = cli("edit", fact_id("Uses npm"), "Uses pnpm", "--pin").stdout
    assert f"It was {fact_id('Uses npm')}: Uses npm" in said
    assert re.sub(r"\d{4}-\S+ \S+", "WHEN", cli("history").stdout) == (
        "2  WHEN  cli  edit\n"
        "  GEMINI.md\n"
        f"  - {fact_id('Uses npm')}  Uses npm\n"
        f"  + {fact_id('Uses pnpm')}  Uses pnpm  (pinned)\n"
        "\n"
        "1  WHEN  python  add\n"
        "  GEMINI.md\n"
        f"  + {fact_id('Uses npm')}  Uses npm\n"
    )


def test_filters_narrow_it(cli, space):
    def numbers(*options):
        return [c["change"] for c in json.loads(cli("history", "--json", *options).stdout)]

    space.add("a")
    cli("add", "b")
    assert numbers("--actor", "CLI") == numbers("--limit", "1") == numbers(fact_id("b")) == [2]
    assert numbers("--since", "2 days") == numbers("--since", "March 1, 2020") == [2, 1]
    assert numbers("--since", "2999-01-01") == []
    assert "not understood" in cli("history", "--since", "soon", code=1).stderr
