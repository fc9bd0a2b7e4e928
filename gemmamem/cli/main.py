"""The command group: it loads each command on demand, and is the one error boundary."""

import os
from importlib import import_module
from typing import Any

import click

from gemmamem import __version__
from gemmamem.cli import output
from gemmamem.cli.advice import with_advice
from gemmamem.errors import FileError, GemmamemError

#: The commands as `--help` groups them, each with its module.
_GROUPS = {
    "Get started": {
        "init": "init",
        "install": "install",
        "uninstall": "install",
        "doctor": "doctor",
    },
    "Every day": {
        "add": "add",
        "list": "list_",
        "recall": "recall",
        "edit": "edit",
        "remove": "delete",
        "history": "history",
        "undo": "history",
        "context": "context",
        "ui": "servers",
    },
    "Look after memories": {
        "tidy": "tidy",
        "move": "move",
        "archive": "move",
        "restore": "move",
        "delete": "delete",
        "clear": "delete",
        "stats": "stats",
        "check": "check",
        "import": "transfer",
        "export": "transfer",
        "sync": "sync",
    },
}
#: These are only named, so that `--help` fits two screens.
_MORE_GROUPS = {
    "Automatic memories": {"extract": "extract", "review": "review"},
    "Files and merged documents": {
        "files": "files",
        "refresh": "documents",
        "watch": "documents",
        "snapshot": "documents",
    },
    "Started by agents and git": {"hook": "hook", "mcp": "servers"},
    "Serving many users": {"serve": "servers", "bot": "servers"},
}
_ALIASES = {"forget": "delete", "rm": "remove", "search": "recall"}
_MODULES = {
    name: module for group in (_GROUPS | _MORE_GROUPS).values() for name, module in group.items()
}


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        output.set_up_streams()
        # On Windows, click would expand the `*` and `%NAME%` in a fact.
        return super().main(*arguments, **{"windows_expand_args": False, **options})

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        cmd_name = _ALIASES.get(cmd_name, cmd_name)
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"gemmamem.cli.commands.{_MODULES[cmd_name]}")).values()
        return next(m for m in members if isinstance(m, click.Command) and m.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for title, names in _GROUPS.items():
            rows = [
                (name.ljust(width), command.get_short_help_str(70))
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(title):
                formatter.write_dl(rows)
        with formatter.section("More (every command has --help)"):
            formatter.write_dl([(title, ", ".join(names)) for title, names in _MORE_GROUPS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GemmamemError as error:
            raise click.ClickException(output.harmless(with_advice(error))) from error
        except MemoryError:
            raise click.ClickException("There is not enough memory for these files.") from None
        except BrokenPipeError:
            raise  # click ends quietly.
        except OSError as error:
            raise click.ClickException(output.harmless(str(FileError.of(error)))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="Run as if started in DIR.",
)
@click.version_option(__version__, message="gemmamem %(version)s")
def main(folder: str | None) -> None:
    """Long-term memory for coding agents, in Markdown files that you own.

    \b
      gemmamem init
      gemmamem add Prefers pnpm to npm
      gemmamem add --scope project Deploys go out on Fridays
    """
    if folder:
        os.chdir(folder)
