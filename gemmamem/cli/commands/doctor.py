"""The `doctor` command."""

import click

from gemmamem.cli import layout, options, output
from gemmamem.integrations.doctor.diagnosis import Diagnosis, diagnose

_COLOURS = {"ok": "green", "problem": "red"}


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
        output.painted(_report(found))
    if any(diagnosis.status == "problem" for diagnosis in found):
        raise click.exceptions.Exit(1)


def _report(found: list[Diagnosis]) -> list[str]:
    """Return a row for each thing that is in use, and one line that names the rest."""
    in_use = [diagnosis for diagnosis in found if diagnosis.status != "absent"]
    width = max((len(diagnosis.name) for diagnosis in in_use), default=0) + 2
    lines = []
    for diagnosis in in_use:
        status = output.paint(f"{diagnosis.status:9}", fg=_COLOURS[diagnosis.status])
        message = output.harmless(diagnosis.message).replace("\n", "\n" + " " * (width + 9))
        lines.append(f"{diagnosis.name:{width}}{status}{message}")
    if absent := [diagnosis.name for diagnosis in found if diagnosis.status == "absent"]:
        lines += layout.paragraph(f"Not in use: {', '.join(absent)}.")
    return lines
