"""Picks the memories whose `when` matches what a tool has just done."""

from collections.abc import Collection, Sequence

from gemmamem.agents import tracking
from gemmamem.agents.chat import Told
from gemmamem.agents.tool_calls import ToolCall
from gemmamem.errors import FileError
from gemmamem.hosts.description import Host
from gemmamem.markdown import moments
from gemmamem.markdown.entry import memory_key
from gemmamem.markdown.stamps import has_expired
from gemmamem.model.core import Memory
from gemmamem.phrases import MOMENT_TITLE, PATHS_LABEL
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state import imports
from gemmamem.state.sessions import Given
from gemmamem.stores.files import MarkdownList
from gemmamem.stores.redacting import for_model, markdown_for_model

MOST = 3


def due(
    host: Host, project: Project, call: ToolCall, lists: Sequence[tuple[Source, bool]], given: Given
) -> list[Memory]:
    """Return the matching memories of `lists` that the chat needs, the closest fit first."""
    told = {*given.reminded, *given.recalled}
    ranked = []
    for source, archived in lists:
        paths = call.paths_below(project.root.joinpath(*source.base))
        for memory in _with_when(project, source, archived):
            rank = moments.rank(memory.when, paths, call.commands)
            if rank and not has_expired(memory.expires, project.today):
                ranked.append(((rank.kind, memory.pinned, rank.length, memory.created), memory))
    ranked.sort(key=lambda pair: pair[0])
    best_first: dict[str, Memory] = {}
    for _, memory in reversed(ranked):
        best_first.setdefault(memory_key(memory), memory)
    wanted = [memory for key, memory in best_first.items() if key not in told]
    return _without_hosts_rules(host, project, wanted)


def remind(
    host: Host,
    project: Project,
    due: Sequence[Memory],
    given: Given,
    just_came: Collection[str],
    room: int,
) -> tuple[Given, Told]:
    """Tell the first few that fit in `room`. Those that `just_came` count as told."""
    _, length = host.tool_room()
    chosen: list[Memory] = []
    left_out: list[Memory] = []
    for memory in (memory for memory in due if memory_key(memory) not in just_came):
        fits = len(chosen) < MOST and length(text(project, [*chosen, memory])) < room
        (chosen if fits else left_out).append(memory)
    if keys := [memory_key(memory) for memory in due if memory not in left_out]:
        given = tracking.track(project, given._replace(reminded=[*given.reminded, *keys]), chosen)
    shown = ([for_model(project, memory) for memory in group] for group in (chosen, left_out))
    return given, Told(text(project, chosen), *shown)


def text(project: Project, memories: Sequence[Memory]) -> str:
    lines = [f"- {markdown_for_model(project, m)}" for m in memories]
    return "\n".join([MOMENT_TITLE, *lines, ""]) if lines else ""


def _with_when(project: Project, source: Source, archived: bool) -> list[Memory]:
    try:
        memory_list = MarkdownList(project, source, archived=archived)
        memory_list.ensure_readable()
    except FileError as error:
        project.warn_left_out(error)
        return []
    document = memory_list.document
    pairs = zip(document.spans, document.markdown, strict=True)
    items = document.items_in(span for span, markdown in pairs if "when:" in markdown.lower())
    return list(map(memory_list.memory_of, items))


def _without_hosts_rules(host: Host, project: Project, memories: list[Memory]) -> list[Memory]:
    """Leave out the imported copies of rules that the host loads itself for these paths."""
    origins = imports.origins(project)
    if not any(PATHS_LABEL in memory.text or memory.id in origins for memory in memories):
        return memories
    from gemmamem.agents.host_reading import ImportedCopies, Reading

    imported = ImportedCopies(host, project, Reading([], []))
    return [memory for memory in memories if not imported.must_withhold(memory.id, memory.text)]
