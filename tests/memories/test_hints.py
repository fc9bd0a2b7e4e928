import pytest

from tests.support import HEADING, write

STAMP = "<!-- 2026-03-01 15:45 #grafana -->"


@pytest.mark.parametrize(
    "items",
    [
        f"- Likes tea {STAMP}\n-\n- Grafana runs on port 3001 {STAMP}\n",
        f"* Likes tea {STAMP} \r\n\r\n*\tGrafana runs on port 3001 {STAMP} \r\n",
        f"3002. Likes tea {STAMP}\n3003. Grafana runs on port 3001\n",
        f"- {STAMP}\n- Grafana runs {STAMP}\n  on port 3001\n",
    ],
)
def test_a_hint_goes_by_the_words_alone_however_the_list_is_typed(space, global_file, items):
    write(global_file, HEADING + items)
    [similar] = space.add("Grafana now runs on port 3002").similar
    assert similar == space.memories()[-2] and similar.text == "Grafana runs on port 3001"


def test_an_expired_memory_and_a_later_fact_are_no_hints(space, global_file):
    write(
        global_file, f"{HEADING}- Grafana runs on port 3000 <!-- 2020-01-01 until:2020-01-02 -->\n"
    )
    first, second = space.add_many(["Grafana runs on port 3001", "Grafana runs on port 3002"])
    assert (first.similar, second.similar) == ([], [first.memory])


@pytest.mark.parametrize("rest", ["", f" {STAMP}"])
def test_the_number_of_an_empty_item_is_no_hint(space, global_file, rest):
    write(global_file, f"{HEADING}1. Likes tea\n2.{rest}\n")
    assert space.add("Indent by 2").similar == []


@pytest.mark.parametrize("prefix", ["In fernshop, ", "Kiln handbook: Glaze firing: "])
def test_a_prefix_that_memories_share_makes_no_hint(space, prefix):
    space.add_many([f"{prefix}squash", f"{prefix}lint"])
    assert space.add(f"{prefix}rebase").similar == []
