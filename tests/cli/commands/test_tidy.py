from tests.rigs.terminal import answering
from tests.support import section, texts, write


def test_on_a_terminal_each_proposal_takes_one_key(space, monkeypatch):
    subjects = [
        "Deploys leave",
        "Backups rotate",
        "Invoices mail",
        "Reviews gather",
        "Audits recur",
    ]
    write(
        "GEMINI.md", section(*(f"{s} on {day}{n}" for n, s in enumerate(subjects) for day in "xy"))
    )
    monkeypatch.setenv("EDITOR", "sed -i s/Invoices.*/Reworded/")
    shown = answering(["tidy"], "(q)uit? ", "aoeks")
    assert "undated  GEMINI.md" in shown and "saves about 12 tokens" in shown
    assert "gemmamem undo 3; gemmamem undo 2; gemmamem undo 1" in shown
    kept = ["Deploys leave on y0", "Backups rotate on x1", "Reworded", "Invoices mail on y2"]
    assert texts(space.memories())[:4] == kept
    assert [proposal.memories[0].text for proposal in space.tidy()] == ["Audits recur on x4"]


def test_a_pipe_gets_a_list_and_nothing_changes(cli, space):
    write("GEMINI.md", section("a", "a"))
    assert "Fix: gemmamem remove" in cli("tidy").stdout and len(space.memories()) == 2
