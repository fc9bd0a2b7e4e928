"""Turns tidy's proposals into findings."""

import shlex
from collections.abc import Iterator, Mapping

from gemmamem.checks.findings import finding
from gemmamem.memory import SHARED, Memory
from gemmamem.model import Finding, Proposal
from gemmamem.places.discovery import Source
from gemmamem.places.project import Project
from gemmamem.stores.markdown import MarkdownList
from gemmamem.text.credentials import BLANK, withheld
from gemmamem.text.document import Document
from gemmamem.text.wording import full_text
from gemmamem.tidying import proposals

_LONGEST_QUOTE = 160


def check_untidy(
    project: Project, documents: Mapping[Source, Document], user: str | None
) -> Iterator[Finding]:
    lists = [MarkdownList(project, source, document) for source, document in documents.items()]
    for candidate in proposals.candidates(project, lists):
        proposal = proposals.as_proposal(project, candidate, user)
        # A pair is reported where the newer one stands, since that is what someone just wrote.
        place = proposal.memories[-1 if proposal.kind == "similar" else 0]
        assert place.file
        message = withheld(_message(project, proposal), BLANK)
        code = f"stale-{candidate.missing}" if candidate.missing else candidate.kind
        yield finding(code, place.file, place.line, message)


def _message(project: Project, proposal: Proposal) -> str:
    first, last = proposal.memories[0], proposal.memories[-1]
    command = f"`gemmamem {shlex.join(proposal.fix)}`"
    if proposal.kind == "duplicate":
        return f"{_quoted(first)} repeats {_place(project, last)}. Run {command}."
    if proposal.kind != "similar":
        run = "Run" if proposal.kind == "expired" else "If that is right, run"
        return f"{_quoted(first)}: {proposal.reason} {run} {command}."
    said = f"{_quoted(last)} is much like the older {_quoted(first)} at {_place(project, first)}."
    if first.scope in SHARED and last.scope not in SHARED:
        return f"{said} That one is the team's: settle with them which holds."
    return f"{said} If it replaces that one, run {command}."


def _quoted(memory: Memory) -> str:
    """A backtick would read as the start of a command."""
    text = withheld(full_text(memory), BLANK).replace("`", "'")
    return f'"{text[:_LONGEST_QUOTE]}…"' if len(text) > _LONGEST_QUOTE else f'"{text}"'


def _place(project: Project, memory: Memory) -> str:
    return f"{project.show(memory.file or project.root)}:{memory.line}"
