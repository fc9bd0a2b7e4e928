"""The owner's choice of a project."""

from fastapi import APIRouter, Response

from gemmamem.page.visits import Visiting, key_of
from gemmamem.project.project import short_name

router = APIRouter()


@router.get("/projects")
def screen(visit: Visiting) -> Response:
    home = visit.project.home.path
    roots = [
        (key_of(root), root.name, short_name(root, home)) for root in visit.space.known_projects()
    ]
    return visit.show("projects.html", version=visit.version(), roots=roots)
