"""What an agent is told after a tool has run: its folders' files, and the memories for the moment.

This runs after every tool call, and mostly has nothing to say. So it lists no tree, and loads the
parser only when a folder is new to the chat or a `when` seems to match.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gemmamem.agents.chat import Told
from gemmamem.agents.tool_calls import ToolCall
from gemmamem.disk.paths import confined
from gemmamem.errors import FileError
from gemmamem.hosts import rule_files
from gemmamem.hosts.description import Host
from gemmamem.markdown import moments
from gemmamem.markdown.stamps import moments_in
from gemmamem.project import discovery, scan
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.state.sessions import Given


def after_tool(
    host: Host, project: Project, call: ToolCall, given: Given, *, subagent: bool = False
) -> tuple[Given, Told]:
    """Return the chat's new record, and what to tell it."""
    sources = discovery.applying_in(project, call.folders(), archives=True)
    others = list(_rule_files_for(project, call, given))
    new = [source for source in (*others, *sources) if _is_new(host, project, call, given, source)]
    candidates = list(_lists_that_may_match(project, call, sources))
    if not (new or candidates):
        return given, Told()
    from gemmamem.agents import reminders

    allowed = _allowed(host, project, [*new, *(source for source, _ in candidates)])
    refused = (project.show(source.path) for source in new if source not in allowed)
    given = given._replace(folder_files=[*given.folder_files, *refused])  # So git is asked once.
    lists = [(source, archived) for source, archived in candidates if source in allowed]
    due = reminders.due(host, project, call, lists, given)
    cap, length = host.tool_room()
    after, entered = given, Told()
    if new := [source for source in new if source in allowed]:
        from gemmamem.agents.folders import enter

        room = max(cap - length(reminders.text(project, due[: reminders.MOST])) - 2, cap // 2)
        after, entered = enter(host, project, new, given, room, subagent=subagent)

    # What has only just come with its folder needs no reminder.
    came = after.keys - given.keys
    after, reminded = reminders.remind(host, project, due, after, came, cap - length(entered.text))
    text = "\n".join(filter(None, [entered.text, reminded.text]))
    return after, Told(
        text, [*entered.given, *reminded.given], [*entered.left_out, *reminded.left_out]
    )


def _rule_files_for(project: Project, call: ToolCall, given: Given) -> Iterator[Source]:
    """Yield other tools' rule files on the way to the paths, less those whose condition fails."""
    folders = discovery.folders_down_to(project, call.folders())
    found = (source for folder in folders for source in rule_files.in_folder(project, folder))
    quiet = project.silent()
    for source in (*rule_files.of_user(), *found):
        if project.show(source.path) not in given.folder_files:
            when = rule_files.fields_of(quiet, source).when
            paths = call.paths_below(project.root.joinpath(*source.base))
            if not when or moments.rank(when, paths, ()):
                yield source._replace(when=when)


def _is_new(host: Host, project: Project, call: ToolCall, given: Given, source: Source) -> bool:
    """Tell whether `source` is a subfolder's file or a path's rule that the chat has yet to get."""
    if source.when:
        return True
    if source.folder in (None, project.root) or project.show(source.path) in given.folder_files:
        return False
    if given.at_start is None and source.folder in project.folders_from_root():
        return False
    # A host loads such a file not for a command, but once a file there is read.
    return not (call.commands and source.path in host.nested_files(project, source.path.parent))


def _allowed(host: Host, project: Project, sources: Sequence[Source]) -> set[Source]:
    """Drop the team's files if the host distrusts the project, or their folder is ignored."""
    own = {source for source in sources if not source.is_in_project}
    if own == set(sources) or not host.trusts(project):
        return own
    deeper = {s.folder for s in sources if s.folder and s not in own} - {
        *project.folders_from_root()
    }
    ignored = scan.excluded_folders(project, deeper)
    return own | {source for source in sources if source.folder not in ignored}


def _lists_that_may_match(
    project: Project, call: ToolCall, sources: Sequence[Source]
) -> Iterator[tuple[Source, bool]]:
    """Yield each source with a `when` that seems to match, and whether that is in its archive."""
    for source in sources:
        paths = call.paths_below(project.root.joinpath(*source.base))
        for archived, path in ((False, source.path), (True, source.archive)):
            found = moments_in(_read_or_empty(project, path, source.boundary))
            if any(moments.rank(when, paths, call.commands) for when in found):
                yield source, archived


def _read_or_empty(project: Project, path: Path, boundary: Path | None) -> str:
    with suppress(FileError):  # The start of a chat reports a file that cannot be read.
        return project.files.read_text(confined(path, boundary)) or ""
    return ""
