"""The choice of a project."""

from fastapi import APIRouter, Response

from gemmamem.memories.projects import known
from gemmamem.page.visits import Visiting, key_of
from gemmamem.places.project import short_name

router = APIRouter()


@router.get("/projects")
def screen(visit: Visiting) -> Response:
    home = visit.project.home.path
    roots = [(key_of(root), root.name, short_name(root, home)) for root in known(visit.project)]
    return visit.show("projects.html", version=visit.version(), roots=roots)
