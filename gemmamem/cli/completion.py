"""Shell completion for ids and categories."""

from typing import TYPE_CHECKING

import click

from gemmamem.cli.output import harmless
from gemmamem.errors import GemmamemError
from gemmamem.model.core import Memory
from gemmamem.phrases import SUGGESTED_CATEGORIES, full_text
from gemmamem.workspace import Workspace

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def ids(ctx: click.Context, _: click.Parameter, typed: str) -> "list[CompletionItem]":
    from click.shell_completion import CompletionItem

    matches = (memory for memory in _memories(ctx) if memory.id.startswith(typed))
    return [CompletionItem(memory.id, help=harmless(full_text(memory)[:60])) for memory in matches]


def categories(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    known = {*SUGGESTED_CATEGORIES, *(m.category for m in _memories(ctx) if m.category)}
    return sorted(category for category in known if category.startswith(typed))


def _memories(ctx: click.Context) -> list[Memory]:
    try:
        space = Workspace(ctx.find_root().params.get("folder") or ".", on_warning=lambda _: None)
        return space.memories(user=ctx.params.get("user"), archived=ctx.info_name == "restore")
    except (GemmamemError, OSError):
        return []
