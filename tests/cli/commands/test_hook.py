import json

from tests.extraction.samples import chat
from tests.support import PROGRAM, eventually, run, write


def test_the_hook_extracts_in_the_background_once_unless_the_project_opts_out(
    cli, space, model, repo
):
    assert "at http://127.0.0.1" in cli("install", "claude", "--extract").stderr
    model.propose("I like tea")
    write(".gemmamem.toml", "extract = false")
    assert space.extract(chat("I like tea")).status == "skipped"
    write(".gemmamem.toml")
    event = {"hook_event_name": "SessionEnd", "cwd": str(repo), "transcript_path": "chat.json"}
    for _ in range(3):
        run(PROGRAM, "hook", "claude", input=json.dumps(event))
    eventually(lambda: "saved 1" in cli("stats").stdout)
    assert len(model.requests) == 1
