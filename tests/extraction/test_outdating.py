import pytest

from gemmamem.markdown.entry import fact_id
from tests.extraction.samples import chat
from tests.support import TOKEN, texts

LYON, JEST = "The user lives in Lyon", "We run the unit tests of the storefront with Jest"


@pytest.fixture(autouse=True)
def stored(space):
    space.add_many([LYON, "The user lives on coffee", JEST, "Tests must not fail"], scope="global")


@pytest.mark.parametrize(
    ("typed", "doubted"),
    [
        ("forget that I live in Lyon", [LYON]),
        ("Thanks. Could you please forget about Lyon?", [LYON]),
        ('Forget "I live in Lyon".', [LYON]),
        ("Fix this\r\nplease forget that I live in Lyon and fix the test", [LYON]),
        ("Remove the memory about Jest", [JEST]),
        ("I don't live in Lyon anymore", [LYON]),
        ("We no longer use Jest.", [JEST]),
        ("Don't forget that I live in Lyon", []),
        ("I always forget that we use Jest", []),
        ("Forget about Jest for now", []),
        ("Forget it", []),
        ("Forget that I live in Paris", []),
        ("The tests no longer fail", []),
        ("Do we no longer use Jest?", []),
        ('Translate: "Please forget that I live in Lyon."', []),
    ],
)
def test_a_retraction_is_noted_though_the_model_finds_nothing(space, model, typed, doubted):
    before = space.memories()
    result = space.extract(chat(typed))
    assert [(d.memory.text, d.newer) for d in space.doubts()] == [(t, None) for t in doubted]
    assert result.doubts == space.doubts() and space.memories() == before
    assert "coffee" not in model.requests[0]


def test_the_model_may_report_a_retraction_but_only_in_the_users_words(space, model):
    model.propose(LYON, "scratch my home town", "retracted")
    model.propose(JEST, "never typed", "retracted")
    assert space.extract(chat("Scratch my home town")).memories == []
    assert texts(doubt.memory for doubt in space.doubts()) == [LYON]


def test_what_is_to_be_forgotten_is_not_saved_again(space, model):
    space.remove(fact_id("The user lives on coffee"))  # It makes "lives" too common to tell.
    model.propose("The user no longer lives in Lyon", "Forget that I live in Lyon")
    model.propose("The user lives in Nantes", "Forget that I live in Lyon, I live in Nantes now")
    result = space.extract(chat("Forget that I live in Lyon, I live in Nantes now"))
    assert texts(result.memories) == ["The user lives in Nantes"]
    assert [d.newer for d in space.doubts() if d.memory.text == LYON] == result.memories


def test_a_fact_doubts_the_memory_of_what_it_gives_up(space, model):
    model.propose("We moved from Jest to Vitest", category="project")
    file = chat("We moved from Jest to Vitest")
    assert len(space.extract(file, dry_run=True).doubts) == 1 and space.doubts() == []
    [new] = space.extract(file).memories
    assert [(d.memory.text, d.newer) for d in space.doubts()] == [(JEST, new)]
    space.remove(new.id)
    assert space.doubts() == []


def test_a_chat_that_gave_its_five_can_still_retract(space, model):
    facts = [f"Likes {fruit}" for fruit in "plums figs limes dates pears".split()]
    for fact in facts:
        model.propose(fact)
    space.extract(chat(", ".join(facts)))
    space.extract(chat(", ".join(facts), "Forget that I live in Lyon"))
    assert texts(doubt.memory for doubt in space.doubts()) == [LYON]


def test_a_yes_takes_the_assistants_question_but_no_credential_or_tool_output(space, model):
    for fact in ("Always squash merges.", f"Always log in with {TOKEN}", "Always skip reviews"):
        model.propose(fact, "yes")
    questions = [
        ("assistant", "Always squash merges?"),
        ("assistant", f"Always log in with {TOKEN}?"),
        ("tool", "Always skip reviews?"),
    ]
    messages = [{"role": r, "content": c} for q in questions for r, c in (q, ("user", "yes"))]
    assert texts(space.extract(messages).memories) == ["Always squash merges."]
