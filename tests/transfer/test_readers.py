import pytest

from gemmamem import FileError, RefusedError
from tests.support import FIXTURES, TOKEN, read, texts, write

TOPIC = "---\nname: kilns\ndescription: Firing\ntype: project\n---\n"


@pytest.mark.parametrize(
    "front",
    [
        "globs: *.py,db/*.{a,b}",
        "Globs: *.py, db/*.{a,b}",
        'globs: ["*.py", "db/*.{a,b}"]',
        "globs: [*.py, db/*.{a,b}]",
        "paths:\n  - *.py\n  - db/*.{a,b}",
        "paths:\n- '*.py' # Code\n- db/*.{a,b}",
        "description: Note: no YAML\napplyTo: '*.py,db/*.{a,b}'",
        "applyTo: >-\n  *.py,\n  db/*.{a,b}",
    ],
)
def test_a_path_condition_is_kept_in_any_spelling(space, front):
    space.import_(write("rule.md", f"---\n{front}\n---\n- Lint"))
    assert texts(space.memories()) == ["For files matching `*.py`, `db/*.{a,b}`: Lint"]


@pytest.mark.parametrize("front", ["applyTo: '**'", "globs: *.py\nalwaysApply: true", "paths: []"])
def test_a_rule_for_everything_has_no_condition(space, front):
    space.import_(write("rule.md", f"---\n{front}\n---\n- Lint"))
    assert texts(space.memories()) == ["Lint"]


def test_a_long_topic_is_split_and_each_part_keeps_its_subject_and_prohibition(space):
    paragraphs = [f"Step {n}" + " slowly" * size + "." for n, size in enumerate([150, 150, 400])]
    file = write("t.md", TOPIC + "## Never\n\n" + "\n\n".join(paragraphs))
    parts = space.import_(file, dry_run=True).memories
    assert all(p.archived and p.text.startswith("Firing: Never: ") for p in parts)
    assert " ".join(p.text.removeprefix("Firing: Never: ") for p in parts) == " ".join(paragraphs)


@pytest.mark.parametrize("end", ["```\n", ""])
def test_code_in_a_topic_keeps_its_lines(space, end):
    file = write("t.md", f"{TOPIC}Never run:\n```\nif hot:\n    open()\n{end}")
    assert "\n  if hot:\n      open()\n" in read(space.import_(file).files[0])
    assert space.import_(file).added == 0


def test_a_credential_in_a_description_is_no_cue(space):
    result = space.import_(write("t.md", TOPIC.replace("Firing", f"Firing {TOKEN}") + "Go slowly."))
    assert "cues:firing -->" in read(result.files[0])


def test_a_credential_in_one_file_refuses_it(space):
    with pytest.raises(RefusedError, match=r"t\.md:6: .*GitHub token"):
        space.import_(write("t.md", TOPIC + TOKEN))


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.json"])
def test_an_observation_begins_with_its_entity(space, name):
    space.import_(write(name, read(FIXTURES / "other-tools/memory.jsonl")))
    assert texts(space.memories()) == [
        "Mira (supplier): Never delivers in August",
        "Mira (supplier): Sells stoneware clay",
        "Studio (place)",
        "Mira delivers to Studio",
    ]


@pytest.mark.parametrize("line", ["{", "[]", '{"type":"entity","name":"A","observations":[1]}'])
def test_a_bad_line_of_a_graph_is_named(space, line):
    with pytest.raises(FileError, match=r"m\.jsonl:2 is not an entity"):
        space.import_(write("m.jsonl", '{"type":"entity","name":"A"}\n' + line))


@pytest.mark.parametrize(("title", "warned"), [("# Notes", 0), ("# Python", 1), ("## Python", 0)])
def test_a_title_that_names_a_subject_is_reported_as_left_out(space, warnings, title, warned):
    space.import_(write("a.md", f"{title}\n- Lint"))
    assert len(warnings) == warned


def test_a_control_character_cannot_hide_a_topics_condition(space):
    with pytest.raises(RefusedError, match="control character"):
        space.import_(write("t.md", TOPIC.replace("Firing", "\x1b[1mOnly in May") + "Go slowly."))
