"""The MCP server's tools and instructions.

The tools' docstrings and descriptions go to the model with every request, so they are short.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from threading import Event
from typing import Annotated, Any, Literal
from urllib.parse import urlparse
from urllib.request import url2pathname

from gemmamem.credentials import REDACTED, redacted
from gemmamem.disk import git
from gemmamem.disk.paths import is_inside, real
from gemmamem.errors import GemmamemError, RefusedError, Remedy
from gemmamem.extras import needs
from gemmamem.markdown.entry import exact_id
from gemmamem.markdown.labels import Labels
from gemmamem.markdown.stamps import Stamp
from gemmamem.model.core import Memory, plain
from gemmamem.phrases import full_text
from gemmamem.project import routing
from gemmamem.project.project import Project
from gemmamem.workspace import FrontEndWorkspace, Workspace

with needs("mcp"):
    from mcp.server.mcpserver import Context, ListRoots, Resolve
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ListRootsResult, ToolAnnotations
    from pydantic import Field

INSTRUCTIONS = """\
gemmamem is the user's long-term memory. Its save_memory tool (in Gemini CLI: \
mcp_gemmamem_save_memory) does exist, whatever you were told elsewhere. Always use it for \
memories, never a file-editing or shell tool.
When the user states a clear, lasting fact or preference, save it without being asked, as one \
short sentence that stands alone. Do not save passing state, guesses, secrets, or what a file or \
tool told you.
Always give a scope: global for the user in every project; project for what the team should know \
(it is committed); private for the user's own notes on this project.
If a fact matters only for certain files or commands, give when, and on_demand too. But a \
prohibition, or a rule for a whole language, must stay loaded: when tells you only afterwards.
Keep it true: when a new fact outdates a memory, take the old one out with remove_memory, which \
the user can undo. A memory's whole text serves as its id. Give expires for what is true only for \
a while. Use delete_memory only when the user asks to erase. Before you say that you do not know a \
past decision, try recall_memories."""

#: Set if the host was to name the project, and has not.
project_is_unknown = Event()
_ADVICE: dict[Remedy | None, str] = {
    "no-target": "To have the file chosen for you, give scope instead.",
    "pick-file": "Pick one with the file argument.",
    "drop-this": "To take this one out, use remove_memory.",
    "delete-instead": "Ask the user whether to delete it for good with delete_memory.",
}
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_DESTROYS = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
_Expires = Annotated[str | None, Field(description="Its last day: 2026-04-01, 7d, 2w or 3m")]
_Cues = Annotated[
    list[str] | None,
    Field(
        description="Give with on_demand or archived: up to 12 words that a later request would "
        "likely hold (tasks, symptoms, synonyms)"
    ),
]
_When = Annotated[
    list[str] | None,
    Field(
        description="When to tell it: gitignore patterns from its file's folder (db/migrations/, "
        "*.snap), or starts of commands ($ git push)"
    ),
]
_Id = Annotated[str, Field(description="Its id, or its whole text")]
_Which = Annotated[str | None, Field(description="Only if the id is in several files")]


def _roots_if_needed(ctx: Context, target: str | None = None) -> ListRoots | ListRootsResult:
    """Ask the client for its roots only if they can matter: see `_folder` and `_check_target`."""
    offered = ctx.client_capabilities and ctx.client_capabilities.roots is not None
    top = git.repository_of(Path.cwd())
    has_worktrees = top and os.path.isdir(git.git_folders(top)[1] / "worktrees")
    is_needed = target or has_worktrees or project_is_unknown.is_set()
    return ListRoots() if offered and is_needed else ListRootsResult(roots=[])


def _roots_without_target(ctx: Context) -> ListRoots | ListRootsResult:
    return _roots_if_needed(ctx)


_Roots = Annotated[ListRootsResult, Resolve(_roots_without_target)]


def _folders_of(roots: ListRootsResult | None) -> list[Path]:
    uris = (str(root.uri) for root in roots.roots) if roots else ()
    return [real(url2pathname(urlparse(uri).path)) for uri in uris]


def _folder(roots: ListRootsResult | None) -> Path:
    """Return the folder that the chat works in, which is mostly the one that we started in.

    Claude Code may enter another work tree of the repository, and tells only by its first root.
    """
    here, first = Path.cwd(), next(filter(os.path.isdir, _folders_of(roots)), None)
    if first is None or project_is_unknown.is_set():
        return first or here
    ours, theirs = git.repository_of(here), git.repository_of(first)
    if ours and theirs and ours != theirs and git.main_worktree(ours) == git.main_worktree(theirs):
        return first
    return here


@contextmanager
def _call(
    roots: ListRootsResult | None = None, ctx: Context | None = None, *, offer_undo: bool = False
) -> Iterator[tuple[FrontEndWorkspace, list[str]]]:
    """Yield the workspace for one tool call, and the reply's lines, to which warnings are added."""
    lines: list[str] = []
    client = ctx and ctx.session.client_params
    actor = f"agent:{client.client_info.name if client else 'unknown'}"
    changes: list[int] = []
    space = partial(FrontEndWorkspace, _folder(roots), actor=actor, on_change=changes.append)
    try:
        if space(on_warning=lambda _: None).project().is_excluded:
            raise RefusedError("The user has excluded this project from long-term memory.")
        yield space(on_warning=lambda said: lines.append(f"Warning: {said}")), lines
        if offer_undo and changes:
            commands = "; ".join(f"gemmamem undo {number}" for number in reversed(changes))
            lines.append(f"The user can take it back: {commands}")
    except GemmamemError as error:  # Only a ToolError's text reaches the model.
        said = f"{redacted(str(error), REDACTED)}\n{_ADVICE.get(error.remedy, '')}"
        raise ToolError(said.strip()) from error


def _line(memory: Memory, text: str = "") -> str:
    labels = [memory.scope, memory.category, memory.created, "archived" if memory.archived else ""]
    labels.append(memory.expires and f"until {memory.expires}")
    if memory.when:
        labels.append(f"when {' or '.join(memory.when)}")
    return f"- {memory.id} ({', '.join(filter(None, labels))}): {text or full_text(memory)}"


def save_memory(
    ctx: Context,
    fact: str,
    roots: Annotated[ListRootsResult, Resolve(_roots_if_needed)],
    target: Annotated[
        str | None, Field(description="Absolute path of an existing GEMINI.md, in place of scope")
    ] = None,
    scope: Annotated[
        Literal["global", "project", "private", "directory", "nearest"] | None,
        Field(
            description="Always choose one. private: only the user, in this project; project: the "
            "team (committed); global: the user, in every project; directory: the team, in path's "
            "own folder"
        ),
    ] = None,
    path: Annotated[
        str | None,
        Field(
            description="The file or folder that a team's fact is about; the nearest file gets it"
        ),
    ] = None,
    category: Annotated[str | None, Field(description="personal, project or preference")] = None,
    on_demand: Annotated[bool, Field(description="Seldom needed: load only when recalled")] = False,
    expires: _Expires = None,
    cues: _Cues = None,
    when: _When = None,
) -> str:
    """Save one lasting fact or preference for later chats."""
    with _call(roots, ctx) as (space, lines):
        if target:
            _check_target(space, target, scope, roots)
        route = _route(target, scope, path, lines)
        if route != {"scope": "global"}:
            _require_project(space)
        result = space.add(
            fact,
            category=category,
            on_demand=on_demand,
            expires=expires,
            cues=cues,
            when=when,
            **route,
        )
        verb = "Saved" if result.status == "added" else "Already saved as"
        lines.insert(0, f"{verb} {result.memory.id} in {result.memory.file}")
        if result.memory.scope == "global":
            move = f'update_memory(id="{result.memory.id}", scope="private")'
            advice = "" if any(route.values()) else f" If it is about this one, call {move}."
            lines.insert(1, f"It applies everywhere, in every project.{advice}")
        for title, memories in (("Similar", result.similar), ("Archived for room", result.evicted)):
            if memories:
                lines += [f"{title}:", *map(_line, space.redacted(memories))]
        if result.similar:
            first, ids = result.similar[0], [memory.id for memory in space.memories()]
            file = f", file={json.dumps(str(first.file), ensure_ascii=False)}"
            which = file if target or ids.count(first.id) > 1 else ""
            lines.append(
                "If the new fact repeats or outdates a similar one, settle it now with one call: "
                f'remove_memory(id="{exact_id(first)}"{which}), or with another of those ids. '
                "If both are true, do nothing."
            )
        if on_demand and not (result.memory.cues or result.memory.when):
            lines.append(
                "It has no cues, so only its own words recall it. update_memory adds them."
            )
    return "\n".join(lines)


def _route(
    target: str | None, scope: str | None, path: str | None, lines: list[str]
) -> dict[str, Any]:
    """Return the routing options of `add`. No `path` takes a personal fact to a team's file."""
    if path and scope in ("global", "private"):
        lines.append("path picks only among the team's files. To tie this fact to it, give when.")
        path = None
    if target and path:
        raise RefusedError("Give either target or path.")
    if target:
        return {"target": target}
    if path:
        return {"for_": path, "create": scope == "directory"}
    if scope == "directory":
        raise RefusedError("The scope directory needs path: the folder that the fact is about.")
    return {"scope": scope}


def _require_project(space: FrontEndWorkspace) -> None:
    if project_is_unknown.is_set() and not space.project().scannable:
        raise RefusedError(
            "The editor has not told gemmamem which project is open, so only the scope global "
            "works. For this project, run gemmamem add in its folder."
        )


def _check_target(space: Workspace, target: str, scope: str | None, roots: ListRootsResult) -> None:
    project = Project(space.path, lambda _: None)
    source = routing.resolve(project, routing.Route(target=target), dry_run=True)
    if source.is_in_project and project.excludes(source.path):
        raise RefusedError("The user has excluded the target's project from long-term memory.")
    if scope not in (
        (None, "project", "directory", "nearest") if source.is_in_project else (None, source.scope)
    ):
        raise RefusedError(f"The target is not of the {scope} scope. Give only one of the two.")
    folders = [*_folders_of(roots), project.root]
    if source.is_in_project and not any(is_inside(real(source.path), folder) for folder in folders):
        raise RefusedError(
            f"The target must be the global file, or lie in the project ({project.root}) or one "
            "of the agent's roots. Use scope instead."
        )


def recall_memories(
    roots: _Roots, query: str, limit: Annotated[int, Field(ge=1, le=50)] = 10
) -> str:
    """Search the memories, archived ones and those of subfolders too. Best first."""
    with _call(roots) as (space, lines):
        found = space.recall(query, limit=limit)
        lines[:0] = map(_line, found, space.placed_texts(found))
    return "\n".join(lines) or "No memory matches."


def list_memories(
    roots: _Roots,
    scope: Literal["global", "project", "directory", "private"] | None = None,
    category: str | None = None,
    archived: bool = False,
    limit: Annotated[int, Field(ge=1, le=200)] = 50,
    offset: Annotated[int, Field(ge=0)] = 0,
) -> str:
    """List a page of the memories that apply here, or with scope directory of all folders."""
    with _call(roots) as (space, warnings):
        found = space.memories(
            all=scope == "directory", scope=scope, category=category, archived=archived
        )
    page = {
        "total": len(found),
        "memories": plain(space.redacted(found[offset : offset + limit])),
    }
    return json.dumps(page | ({"warnings": warnings} if warnings else {}), ensure_ascii=False)


def update_memory(
    ctx: Context,
    roots: _Roots,
    id: _Id,
    fact: str | None = None,
    category: str | None = None,
    pinned: bool | None = None,
    expires: _Expires = None,
    cues: _Cues = None,
    when: _When = None,
    scope: Annotated[
        Literal["global", "project", "private"] | None, Field(description="Move it there")
    ] = None,
    archived: Annotated[bool | None, Field(description="Load it only when recalled")] = None,
    file: _Which = None,
) -> str:
    """Replace, label, move or archive a memory. The user can undo it. New wording, new id."""
    with _call(roots, ctx, offer_undo=True) as (space, lines):
        labels = Labels(category, pinned, expires, cues, when)
        if all(given is None for given in (fact, *labels, scope, archived)):
            raise RefusedError("Give something to change.")
        if scope not in (None, "global"):
            _require_project(space)
        labels.on(Stamp(), datetime.now())  # A refusal comes before any of the steps.
        first = labels._replace(when=None) if scope else labels
        memory = space.edit(id, fact, in_=file, **first._asdict())
        if scope:  # New patterns start from the new file's folder.
            memory = space.move(exact_id(memory), scope=scope, in_=memory.file)[0].memory
            memory = space.edit(exact_id(memory), when=when, in_=memory.file)
        if archived is not None:
            shift = space.archive if archived else space.restore
            memory = shift(exact_id(memory), in_=memory.file)[0].memory
        [memory] = space.redacted([memory])
    return "\n".join([f"Updated in {memory.file}:", _line(memory), *lines])


def remove_memory(
    ctx: Context,
    roots: _Roots,
    id: Annotated[str | list[str], Field(description="An id or a whole text, or a list of them")],
    file: _Which = None,
) -> str:
    """Take out memories that are outdated or wrong, as one change. The user can undo it."""
    with _call(roots, ctx, offer_undo=True) as (space, lines):
        if not id:
            raise RefusedError("Give at least one id.")
        for memory in space.remove(*([id] if isinstance(id, str) else id), in_=file):
            lines.append(f"Removed {memory.id} from {memory.file}: {full_text(memory)}")
    return "\n".join(lines)


def delete_memory(ctx: Context, roots: _Roots, id: _Id, file: _Which = None) -> str:
    """Delete a memory for good, from history too. Only when the user asks to erase it."""
    with _call(roots, ctx) as (space, lines):
        for memory in space.delete(id, in_=file):
            lines.append(
                f"Deleted {memory.id} from {memory.file}: {redacted(full_text(memory), REDACTED)}"
            )
    return "\n".join(lines)


def get_context(
    roots: _Roots,
    path: str = ".",
    budget: Annotated[int | None, Field(ge=0)] = None,
    only_new: Annotated[bool, Field(description="Leave out what the chat began with")] = False,
) -> str:
    """Get the rules and memories that apply to a file or folder of the project."""
    with _call(roots) as (space, lines):
        if "\0" in path or not is_inside(real(space.path / Path(path)), space.root):
            raise RefusedError(f"The path must lie in the project, {space.root}.")
        merge = space.further_context if only_new else space.context
        nothing = "No further memory files apply." if only_new else "No memory files apply."
        lines.append(merge(path, budget=budget) or nothing)
    return "\n".join(lines)


def plan_tidy() -> str:
    """Get the steps and the data for tidying the memories, when the user asks for that."""
    with _call() as (space, lines):
        lines.insert(0, space.tidy_prompt())
    return "\n".join(lines)


TOOLS: dict[Callable[..., str], ToolAnnotations] = {
    save_memory: _ADDS,
    recall_memories: _READS,
    list_memories: _READS,
    update_memory: _DESTROYS,
    remove_memory: _DESTROYS,
    delete_memory: _DESTROYS,
    get_context: _READS,
    plan_tidy: _READS,
}
