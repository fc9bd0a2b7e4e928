"""The Context screen: what the files cost, what agents get, and whether integrations work."""

from fastapi import APIRouter, Response

from gemmamem.agents.preview import preview
from gemmamem.errors import RefusedError
from gemmamem.hosts import HOSTS
from gemmamem.integrations.doctor.diagnosis import diagnose
from gemmamem.page.actions import Text
from gemmamem.page.visits import Visit, Visiting

router = APIRouter()
_MOST_FILES, _MOST_MEMORIES = 30, 15


@router.get("/context")
def screen(visit: Visiting) -> Response:
    version, files = visit.version(), visit.space.files(all=True)
    agents = []
    for name, host in HOSTS.items():
        own = Visit(visit.space.path)  # So that a warning stands beside the agent that it is about.
        shown = preview(name, own.project)
        agents.append((host, shown, [w for w in own.warnings if w not in visit.warnings]))
    return visit.show(
        "context.html",
        version=version,
        files=sorted(files, key=lambda file: -file.tokens),
        applying=visit.space.files(),
        agents=agents,
        most_files=_MOST_FILES,
        most=_MOST_MEMORIES,
    )


@router.get("/doctor")
def doctor(visit: Visiting) -> Response:
    """Show the diagnosis. It takes seconds, so the screen asks for it after loading."""
    return visit.show("doctor.html", found=diagnose(visit.space.path))


@router.post("/prompt")
def try_prompt(visit: Visiting, agent: Text, prompt: Text = "") -> Response:
    if agent not in HOSTS:
        raise RefusedError("gemmamem knows no such agent.", field="agent")
    shown = preview(agent, visit.project, prompt) if prompt.strip() else None
    return visit.show("prompt.html", shown=shown, most=_MOST_MEMORIES)
