"""The Context screen: what the files cost, what agents get, and whether integrations work."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Form, Response

from gemmamem.agents.preview import Preview, preview
from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.hosts import HOSTS
from gemmamem.hosts.description import Host
from gemmamem.integrations.doctor.diagnosis import diagnose, distrust_warning
from gemmamem.integrations.installed_commands import installed_commands
from gemmamem.page.actions import Text
from gemmamem.page.visits import Visit, Visiting

router = APIRouter()


class _Agent(NamedTuple):
    host: Host
    is_installed: bool
    trusts: bool
    opening: Preview
    warnings: list[str]


@router.get("/context")
def screen(visit: Visiting) -> Response:
    version, costs = visit.version(), visit.space.costs()
    return visit.show(
        "context.html",
        version=version,
        costs=sorted(costs, key=lambda cost: -cost.file.tokens),
        applying=visit.space.files(),
        agents=[_agent(visit, host) for host in HOSTS.values()],
        titles={name: host.title for name, host in HOSTS.items()},
    )


@router.get("/doctor")
def doctor(visit: Visiting) -> Response:
    """Show the diagnosis. It takes seconds, so the screen asks for it after loading."""
    return visit.show("doctor.html", found=diagnose(visit.space.path))


@router.post("/trial")
def trial(
    visit: Visiting,
    agent: Text,
    kind: Annotated[Literal["prompt", "file", "command"], Form()],
    text: Text = "",
) -> Response:
    """Show what an agent is told for a prompt, after it touches a file, or after a command."""
    if agent not in HOSTS:
        raise RefusedError("gemmamem knows no such agent.", field="agent")
    if not (text := text.strip()):
        return Response()
    if not (host := HOSTS[agent]).trusts(visit.project):
        visit.project.warn(distrust_warning(host))
    shown = preview(
        agent,
        visit.project,
        text if kind == "prompt" else None,
        touch=Path(text) if kind == "file" else None,
        run=text if kind == "command" else None,
    )
    is_installed = _is_installed(visit, host)
    return visit.show("trial.html", shown=shown, kind=kind, host=host, is_installed=is_installed)


def _is_installed(visit: Visit, host: Host) -> bool:
    return any(command.kind == "hook" for command in installed_commands(host.name, visit.project))


def _agent(visit: Visit, host: Host) -> _Agent:
    own = visit.afresh()  # So that a warning stands beside the agent that it is about.
    opening, trusts = preview(host.name, own.project), host.trusts(own.project)
    try:
        is_installed = _is_installed(own, host)
    except GemmamemError as error:
        return _Agent(host, False, trusts, opening, [str(error)])
    warnings = [] if trusts else [distrust_warning(host)]
    if is_installed:
        warnings += [warning for warning in own.warnings if warning not in visit.warnings]
    return _Agent(host, is_installed, trusts, opening, warnings)
