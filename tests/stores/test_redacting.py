from gemmamem.markdown.entry import fact_id
from tests.support import TOKEN, read, section, write

KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEowIBAAKCAQEA0123\n-----END RSA PRIVATE KEY-----\n"


def test_what_a_model_or_a_commit_gets_has_no_typed_credential(space, warnings):
    write(".gemmamem.toml", 'snapshots = ["AGENTS.md"]')
    write("notes.md", f"# Key {TOKEN}\n\n```\n{KEY}```\n")
    write("GEMINI.md", "@notes.md\n\n" + section(fact := f"The mirror uses {TOKEN}"))
    space.snapshot()
    given = [
        read("AGENTS.md"),
        read(space.refresh()),
        space.context(),
        space.context(budget=1, format="json"),
        space.memory_context().context,
        space.memory_context("mirror").context,
    ]
    for text in given:
        assert "[redacted]" in text and TOKEN not in text and "MIIE" not in text
    assert space.recall("mirror")[0].id == fact_id(fact)
    assert {"GEMINI.md:4", "notes.md:1", "notes.md:4"} <= {said.split()[0] for said in warnings}
    assert TOKEN in space.memories()[0].text and TOKEN in read("GEMINI.md")


def test_an_allowed_one_passes(space, warnings):
    space.add(f"The mirror uses {TOKEN}", allow_secret=True)
    assert TOKEN in space.context() and TOKEN in space.recall("mirror")[0].text and not warnings
