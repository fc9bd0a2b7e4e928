import pytest

from gemmamem.transfer.facts import read_markdown


def facts(text, **options):
    return [fact.entry.text for fact in read_markdown(text, "rules.md", **options).notes]


@pytest.mark.parametrize(
    "above",
    [
        "Never:\n",
        "Never:\r\n\r\n",
        "**Never:**\n",
        "**Never**:\n\n<!-- a note -->\n",
        "__Never__\n",
        "Never\n",
        "Never\n=====\n",
        "# Git\n## Never\n",
        "> Never:\n\n",
        "<h2>Never</h2>\n\n",
    ],
)
@pytest.mark.parametrize("bullet", ["- ", "1. ", "• ", "•\t", "  ◦ ", "– ", "・", "1、"])
def test_a_prohibition_is_carried_to_each_bullet(above, bullet):
    found = facts(f"{above}{bullet}Force-push\n{bullet}Amend\n")
    assert found == ["Never: Force-push", "Never: Amend"]


@pytest.mark.parametrize(
    "heading",
    [
        "Don’ts",
        "Anti-patterns",
        "On the build server",
        "Only in tests",
        "Qué evitar",
        "À ÉVITER",
        "Não fazer",
        "Verboten",
        "Запрещено",
        "禁止事项",
        "やってはいけないこと",
        "하지 말 것",
        "ممنوع",
        "कभी नहीं",
        "Yapılmaması gerekenler",
        "🚫",
    ],
)
def test_a_heading_that_forbids_or_limits_governs_only_its_section(heading):
    text = f"# Notes\n## {heading}\n- a\n### Git\n- b\n## Style\n- c"
    assert facts(text) == [f"{heading}: a", f"{heading}: Git: b", "c"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Always:\n- a\nNever:\n- b", ["Always: a", "Never: b"]),
        ("Always:\n• a\nNever\n• b", ["Always: a", "Never: b"]),
        ("Never:\n    - a\n    - b", ["Never: a", "Never: b"]),
        ("Never:\n\n\t• a\n\t• b", ["Never: a", "Never: b"]),
        ("Älä koskaan:\n- a", ["Älä koskaan: a"]),
        ("These are banned.\n\nSuch as:\n- a", ["These are banned. Such as: a"]),
        ("Never use eval.\n\n- a", ["a"]),
        ("Never:\n- a\n\nOther things.\n\n- b", ["Never: a", "b"]),
        ("Never run:\n```\nrm\n```\n- a", ["a"]),
        ("- Never:\n  - a\n  - b\n- c", ["Never: - a - b", "c"]),
        ("- Never:\n- a\n- Always:\n- b", ["Never: a", "Always: b"]),
        ("- Never:\n1. a\n2. b", ["Never: a", "Never: b"]),
        ("- Never:\n - a\n - b\n- c", ["Never: a", "Never: b", "c"]),
        ("• Never:\n◦ a\n◦ b\n• c", ["Never: - a - b", "c"]),
        ("- a\nNever:\n1. b", ["a", "Never: b"]),
        ("**Never**\n- a\n\nAlways:\n- b", ["Never: a", "Always: b"]),
        ("Never:\nIn CI:\n- a\n\nAt home:\n- b", ["Never: In CI: a", "Never: At home: b"]),
        ("# Avoid\n## Gemini Added Memories\n- a", ["a"]),
        ("Never:\n- \\# a", ["Never: # a"]),
        ("- a\n```\n• b\n```", ["a"]),
    ],
)
def test_a_lead_in_reaches_its_own_list_and_no_further(text, expected):
    assert facts(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Likes tea\nUses zsh\n", ["Likes tea", "Uses zsh"]),
        ("likes tea\nuses zsh\n", ["likes tea", "uses zsh"]),
        ("Avoid globals\nUses zsh.\n", ["Avoid globals", "Uses zsh."]),
        ("Never deploy\non Fridays.\n\nLikes tea.", ["Never deploy on Fridays.", "Likes tea."]),
        ("Never:\nAmend\nSquash\n\nLikes tea", ["Never: Amend", "Never: Squash", "Likes tea"]),
        ("Never:\n\nAmend\n\nSquash", ["Never: Amend", "Never: Squash"]),
        ("## Avoid\nGlobals", ["Avoid: Globals"]),
    ],
)
def test_without_bullets_the_lines_or_paragraphs_are_the_facts(text, expected):
    assert facts(text) == expected


def test_prose_beside_bullets_comes_on_request():
    assert facts("Stay on Java 17.\n\n- Lint", prose=True) == ["Stay on Java 17.", "Lint"]


def test_every_line_that_is_in_no_fact_is_located():
    text = (
        "---\na: b\n---\n# Python\nOne.\nTwo.\n\n- kept\n\n```\nx\n```\na|b\n-|-\n\n> q\n\n[a]: b"
    )
    assert [(p.kind, p.line, p.last_line) for p in read_markdown(text, "x").left_out] == [
        ("front matter", 1, 3),
        ("heading", 4, 4),
        ("prose", 5, 6),
        ("code", 10, 12),
        ("table", 13, 14),
        ("quote", 16, 16),
        ("link definition", 18, 18),
    ]
