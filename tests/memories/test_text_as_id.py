import pytest

from gemmamem import AmbiguousError, NotFoundError
from tests.support import HEADING, TOKEN, texts, write


@pytest.mark.parametrize(
    "typed",
    [
        "Use @types/node for <T>",
        " use  @types/node for <T>. ",
        "- Use \\@types/node for &lt;T&gt;",
        "In `api/`: Use \\@types/node for <T>",
    ],
)
def test_a_memory_is_named_by_its_text_as_stored_or_as_a_hook_showed_it(space, typed):
    id = space.add("Use @types/node for <T>").memory.id
    assert space.memory(typed).id == space.history(typed)[0].added[0].id == id
    space.remove(typed)
    assert [memory.id for memory in space.delete(typed)] == [id]


def test_a_heading_tells_the_same_words_apart(space, global_file):
    write(
        global_file, f"{HEADING}- cafe\n\n### Staging\n- Needs a VPN\n\n### Prod\n- Needs a VPN\n"
    )
    with pytest.raises(AmbiguousError):
        space.remove("Needs a VPN")
    space.remove("Prod: Needs a VPN", "cafe")
    assert [memory.under for memory in space.memories()] == [("Staging",)]


def test_part_of_a_text_names_nothing(space):
    space.add("Deploys go out on Fridays")
    with pytest.raises(NotFoundError, match="have those words"):
        space.delete("Deploys go out")
    with pytest.raises(NotFoundError) as error:
        space.delete(f"key {TOKEN}")
    assert TOKEN not in str(error.value)
    assert texts(space.memories()) == ["Deploys go out on Fridays"]
