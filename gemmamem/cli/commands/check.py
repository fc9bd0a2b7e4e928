"""The `check` command."""

import click

from gemmamem.cli import options, output
from gemmamem.model.reports import is_certain
from gemmamem.phrases import count


@click.command()
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too, unless it is a guess.")
@options.user
@options.as_json
def check(strict: bool, user: str | None, as_json: bool) -> None:
    """Find credentials, broken imports, repeats and stale memories.

    It looks at the whole project, and exits 1 if it finds an error; warnings alone exit 0.
    Similar, stale and misfiled memories are guesses, and never fail it.

    \b
      gemmamem check
      gemmamem check --strict --json
    """
    space = output.workspace()
    findings, name = space.check(user=user), output.namer(space)
    errors = sum(found.severity == "error" for found in findings)
    if as_json:
        output.as_json(findings)
    else:
        for found in findings:
            colour = "red" if found.severity == "error" else "yellow"
            place = output.paint(f"{name(found.file)}:{found.line}:", bold=True)
            code = output.paint(f"{found.severity} [{found.code}]", fg=colour)
            output.painted([f"{place} {code} {output.paint(found.message)}"])
        summary = f"{count(errors, 'error')}, {count(len(findings) - errors, 'warning')}."
        output.note(summary if findings else "No problems found.")
    if errors or (strict and any(map(is_certain, findings))):
        raise click.exceptions.Exit(1)
