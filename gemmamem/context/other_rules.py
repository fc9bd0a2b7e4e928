"""Chooses which of other tools' rule files stand in for the rules that our own files lack."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem.errors import FileError
from gemmamem.hosts import rule_files
from gemmamem.markdown.lines import BOM, one_line
from gemmamem.markdown.markers import BEGIN
from gemmamem.project import discovery
from gemmamem.project.files import Source
from gemmamem.project.project import Project

_NO_RULE = re.compile(r"(?m)<!--(?s:.*?)-->|^ {0,3}(?:#{1,6}(?:[ \t].*)?|[-=*_ \t]*)\r?$")


class Choice(NamedTuple):
    read: list[Source]
    passed_over: list[Source]


def choose(project: Project, own: Sequence[Source], folders: Iterable[Path | None]) -> Choice:
    """Judge the rule files of `folders`, given our `own` files. None stands for the user's.

    Those with a path condition, and the text around a snapshot's block, are always read.
    """
    choice = Choice([], [])
    for folder in folders:
        found = rule_files.in_folder(project, folder) if folder else rule_files.of_user()
        if folder == project.root:
            found += _other_snapshots(project, found)
        ours = [source for source in own if source.folder == folder and source.scope != "private"]
        if found:
            _choose_in_folder(project, ours, found, choice)
    return choice


def in_chain(project: Project) -> tuple[list[Source], Choice]:
    """Return our files that apply here, and the choice among the others'."""
    own = discovery.chain(project)
    return own, choose(project, own, [None, *project.folders_from_root()])


def in_tree(project: Project, found: Sequence[Path] | None = None) -> tuple[list[Source], Choice]:
    """Like `in_chain`, for the whole tree. The paths `found` earlier stand in for a search."""
    found = rule_files.search(project) if found is None else found
    own = discovery.tree(project, found)
    return own, choose(project, own, [None, *rule_files.folders_in_tree(project, found)])


def in_merge_order(own: Sequence[Source], others: Sequence[Source]) -> list[Source]:
    """Put each folder's rule files before our own file there."""

    def place(source: Source) -> tuple[int, tuple[str, ...]]:
        rank = {"global": 0, "private": 2}.get(source.scope, 1)
        return rank, source.folder.parts if source.folder else ()

    return sorted([*others, *own], key=place) if others else list(own)


def passed_over_note(project: Project, choice: Choice) -> str:
    return (
        f"Passed over: {names(project, choice.passed_over)}. An earlier file has that folder's "
        "rules, or the rule is loaded only on request."
    )


def names(project: Project, sources: Sequence[Source]) -> str:
    more = f" and {len(sources) - 20:,} more" if len(sources) > 20 else ""
    return ", ".join(project.show(source.path) for source in sources[:20]) + more


def is_for_everyone(project: Project, source: Source) -> bool:
    """Tell whether even an agent with a rule file of its own in that folder is given this one."""
    return bool(source.when) or _is_snapshot(project, source)


def rules_in(project: Project, source: Source) -> str:
    """Return what a file says besides memories, headings, front matter and generated text."""
    text = rule_files.text_of(project, source)
    if BEGIN in text or "added" in text.lower() or text.removeprefix(BOM).startswith("---"):
        with suppress(FileError):
            document = project.files.parse(text, project.show(source.path), source.scope)
            headings = (block.lines for block in document.outline.blocks if block.level)
            skipped = {line for span in (*document.spans, *headings) for line in span}
            text = "\n".join(line for n, line in enumerate(document.visible) if n not in skipped)
    return one_line(_NO_RULE.sub("", text.removeprefix(BOM)))


def _choose_in_folder(
    project: Project, ours: Sequence[Source], found: Sequence[Source], choice: Choice
) -> None:
    stat = project.files.stat
    physical = {stat.identity(source.path) for source in ours}
    imports_of_ours = {f"@{start}{s.path.name}" for s in ours for start in ("", "./")}
    has_own_rules = any(rules_in(project, source) for source in ours)
    first: str | None = None
    said: set[tuple[str, tuple[str, ...]]] = set()  # A team may keep a copy for each tool.
    for source in found:
        fields, rules = rule_files.fields_of(project, source), rules_in(project, source)
        if not rules or rules in imports_of_ours or stat.identity(source.path) in physical:
            continue
        source = source._replace(when=fields.when)
        is_usable = not (
            fields.is_on_request(source.path.name) or (fields.is_conditional and not fields.when)
        )
        if is_usable and not (has_own_rules or is_for_everyone(project, source)):
            first = first or source.owner
        is_wanted = is_usable and (source.owner == first or is_for_everyone(project, source))
        is_read = is_wanted and (rules, source.when) not in said
        (choice.read if is_read else choice.passed_over).append(source)
        if is_read:
            said.add((rules, source.when))


def _is_snapshot(project: Project, source: Source) -> bool:
    return any(source.path == project.root / name for name in project.snapshots)


def _other_snapshots(project: Project, found: Sequence[Source]) -> list[Source]:
    """Return the snapshots that lie where no tool has its rules. Only one with a block counts."""
    paths = {project.root / name for name in project.snapshots} - {s.path for s in found}
    sources = (
        Source(path, "project", project.root, project.root, "snapshot") for path in sorted(paths)
    )
    return [source for source in sources if BEGIN in rule_files.text_of(project, source)]
