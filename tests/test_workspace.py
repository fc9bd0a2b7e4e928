"""Any sequence of commands agrees with a simple model, and leaves the user's own text alone."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from gemmamem import GemmamemError, Workspace
from gemmamem.markdown.entry import fact_id
from tests.support import HEADING, WINDOWS, read, texts, write

LIMIT = 3
ABOVE, BELOW = f"# Mine\r\n\r\n- a rule\r\n\r\n{HEADING[:-1]}\r\n", "\r\n## After\r\n- another"
facts = st.sampled_from(["a", "b", "c", "# d", "@e", "f <!-- pinned -->"])
scopes = st.sampled_from(["global", "project"])


class Commands(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        base = Path(tempfile.mkdtemp(dir="."))
        os.environ["GEMINI_CLI_HOME"] = str(base / "home")
        self.files = [base / "home/.gemini/GEMINI.md", base / "project/GEMINI.md"]
        for file in self.files:
            write(file, ABOVE + BELOW)
        self.space = Workspace(base / "project", on_warning=lambda _: None)
        self.shelves = {
            (scope, old): [] for scope in ("global", "project") for old in (False, True)
        }

    def find(self, fact, call, order=(False, True)):
        """Return the one shelf that holds `fact`; otherwise the command must fail."""
        for archived in order:
            places = [
                key for key, held in self.shelves.items() if key[1] == archived and fact in held
            ]
            if places:
                break
        if len(places) == 1:
            return places[0]
        with pytest.raises(GemmamemError):
            call()
        return None

    def put(self, fact, scope, archived):
        active, archive = self.shelves[scope, False], self.shelves[scope, True]
        if fact in active or (archived and fact in archive):
            return
        if fact in archive:
            archive.remove(fact)
        (archive if archived else active).append(fact)
        if scope == "global" and len(active) > LIMIT:
            archive.append(active.pop(0))

    @rule(fact=facts, scope=scopes, on_demand=st.booleans())
    def add(self, fact, scope, on_demand):
        self.space.add(fact, scope=scope, on_demand=on_demand)
        self.put(fact, scope, on_demand)

    @rule(fact=facts, scope=scopes)
    def move(self, fact, scope):
        def call():
            self.space.move(fact_id(fact), scope=scope)

        places = [key for key, held in self.shelves.items() if fact in held]
        if not places:
            self.find(fact, call)
            return
        call()
        # A copy that is at the destination already leaves no doubt which one is meant.
        if place := next((key for key in places if key[0] != scope), None):
            self.shelves[place].remove(fact)
            self.put(fact, scope, place[1])

    @rule(fact=facts, archived=st.booleans())
    def archive_or_restore(self, fact, archived):
        def call():
            (self.space.archive if archived else self.space.restore)(fact_id(fact))

        if place := self.find(fact, call, (not archived, archived)):
            call()
            if place[1] != archived:
                self.shelves[place].remove(fact)
                self.put(fact, place[0], archived)

    @rule(fact=facts, new=facts)
    def edit(self, fact, new):
        def call():
            self.space.edit(fact_id(fact), new)

        if place := self.find(fact, call):
            held = self.shelves[place]
            if new != fact and new in self.shelves[place[0], False] + self.shelves[place[0], True]:
                with pytest.raises(GemmamemError, match="already"):
                    call()
            else:
                call()
                held[held.index(fact)] = new

    @rule(fact=facts)
    def delete(self, fact):
        def call():
            self.space.delete(fact_id(fact))

        if place := self.find(fact, call):
            call()
            for key, held in self.shelves.items():
                if fact in held and (key == place or key[1]):
                    held.remove(fact)

    @rule(scope=scopes)
    def clear(self, scope):
        self.space.clear(scope=scope)
        self.shelves[scope, False], self.shelves[scope, True] = [], []

    @invariant()
    def agrees(self):
        for (scope, archived), held in self.shelves.items():
            assert texts(self.space.memories(scope=scope, archived=archived)) == held
        for file, scope in zip(self.files, ("global", "project"), strict=True):
            text = read(file)
            assert text.startswith(ABOVE) and text.endswith(BELOW)
            held = len(self.shelves[scope, False])
            assert text.count("\n") == (ABOVE + BELOW).count("\n") + held + bool(held)


def test_commands_agree_with_the_model(monkeypatch):
    monkeypatch.setenv("GEMMAMEM_LIMIT", str(LIMIT))
    monkeypatch.setenv("GEMINI_CLI_HOME", "restored afterwards")
    # With one date for all, the oldest is the first in its file.
    monkeypatch.setattr("gemmamem.memories.adding.format_time", lambda _: "2026-01-01 10:00")
    examples = 3 if WINDOWS else 40
    run_state_machine_as_test(
        Commands, settings=settings(max_examples=examples, stateful_step_count=30)
    )
