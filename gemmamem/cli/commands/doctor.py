"""The `doctor` command."""

import click

from gemmamem.cli import options, output
from gemmamem.integrations.doctor.diagnosis import diagnose

_COLOURS = {"ok": "green", "problem": "red", "absent": None}


@click.command()
@options.as_json
def doctor(as_json: bool) -> None:
    """Try each installed integration, and name the fix.

    It changes nothing, and exits 1 if there is a problem.

    \b
      gemmamem doctor
    """
    found = diagnose(output.workspace().path)
    if as_json:
        output.as_json(found)
    else:
        width = max(len(diagnosis.name) for diagnosis in found) + 2
        for diagnosis in found:
            status = output.paint(f"{diagnosis.status:9}", fg=_COLOURS[diagnosis.status])
            message = output.harmless(diagnosis.message).replace("\n", "\n" + " " * (width + 9))
            output.painted([f"{diagnosis.name:{width}}{status}{message}"])
    if any(diagnosis.status == "problem" for diagnosis in found):
        raise click.exceptions.Exit(1)
