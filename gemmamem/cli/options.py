"""Options and argument rules that several commands share."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, get_args

import click

from gemmamem.cli import completion
from gemmamem.cli.advice import with_advice
from gemmamem.errors import RefusedError
from gemmamem.model.core import Scope
from gemmamem.project.routing import Route
from gemmamem.project.settings import ADD_SCOPES

Function = TypeVar("Function", bound=Callable[..., Any])

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
whole_tree = click.option(
    "--all", is_flag=True, help="Every folder of the project, not only those down to this one."
)
scope_filter = click.option(
    "--scope", type=click.Choice(get_args(Scope), case_sensitive=False), help="Only this scope."
)
user = click.option("--user", metavar="NAME", help="This person's separate store.")
in_file = click.option(
    "--in",
    "in_",
    type=click.Path(),
    metavar="FILE",
    help="Pick among matches; FILE:LINE works too.",
)
everywhere = click.option(
    "--everywhere", is_flag=True, help="Every copy in the project and your own files."
)
ids = click.argument("ids", nargs=-1, required=True, metavar="ID...", shell_complete=completion.ids)
expires = click.option("--expires", metavar="DATE|7d|2w|3m", help="Its last day; never for none.")
cues = click.option(
    "--cues", metavar="WORDS", help="Other words that should recall it, with commas."
)
when = click.option(
    "--when",
    multiple=True,
    metavar="MOMENT",
    callback=lambda _ctx, _parameter, moments: moments or None,
    help="Tell an agent after it touches such a file (*.snap) or runs such a command "
    "('$ git push'). Repeatable; '' for none.",
)
#: A fix that `tidy` or `check` prints ends with this, so that it runs from any folder.
folder = click.option(
    "-C",
    type=click.Path(exists=True, file_okay=False),
    callback=lambda _ctx, _parameter, path: os.chdir(path or os.curdir),
    expose_value=False,
    hidden=True,
)
on_demand = click.option(
    "--on-demand", is_flag=True, help="Straight to the archive: no tokens until it is recalled."
)
allow_secret = click.option(
    "--allow-secret", is_flag=True, help="Save it though it looks like a credential."
)
live_output = click.option(
    "--output", type=click.Path(dir_okay=False), help="Write here, not to the usual place."
)


def category(help: str) -> Callable[[Function], Function]:
    return click.option("--category", help=help, shell_complete=completion.categories)


def routing(command: Function) -> Function:
    """Add the options that say which file a memory goes to."""
    for option in (
        user,
        click.option("--target", metavar="FILE", help="This existing file, by its absolute path."),
        click.option("--create", is_flag=True, help="With --for: make a file in that folder."),
        click.option(
            "--for", "for_", type=click.Path(), help="The nearest file at or above this path."
        ),
        click.option(
            "--scope",
            type=click.Choice(ADD_SCOPES, case_sensitive=False),
            help="global: you, in every project. project: the team. private: you, in this "
            "project. nearest: the closest file.",
        ),
    ):
        command = option(command)
    return command


def check_routing(options: dict[str, Any]) -> bool:
    """Refuse routing options that contradict each other, and tell whether any was given."""
    route = Route(**{name: options[name] for name in Route._fields})
    try:
        route.check()
    except RefusedError as error:
        raise click.UsageError(with_advice(error)) from None
    return route != Route()


def hint_at_tree(options: dict[str, Any]) -> str:
    """Return the sentence that suggests `--all`, where that could find more."""
    return "" if options["all"] or options["user"] else " --all looks in other folders too."


class TextCommand(click.Command):
    """A command that takes a sentence, which may start with a dash: `add "--force is banned"`."""

    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["--help"]  # Or `add use ls -h` would save nothing, and exit 0.

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        def is_sentence(word: str) -> bool:
            return word.startswith("-") and len(word.partition("=")[0].split()) > 1

        # The leading space keeps Click from reading the sentence as an option.
        words = [f" {word}" if is_sentence(word) else word for word in args]
        hint = "If it is part of the text, put -- before the text."
        try:
            rest = super().parse_args(ctx, list(words))
        except click.NoSuchOption as error:
            raise click.UsageError(f"{error.format_message()} {hint}", ctx) from None
        if "--" in words:
            words.remove("--")
        # Or `add Run pip with --user flag set` would save for a user named "flag".
        text = ctx.params.get("text") or ctx.params.get("query") or ()
        starts = (n for n, word in enumerate(words) if text and word == text[0])
        is_unbroken = not text or any(tuple(words[n : n + len(text)]) == text for n in starts)
        if not (is_unbroken or ctx.resilient_parsing):
            raise click.UsageError(f"An option stands between the words of the text. {hint}", ctx)
        return rest
