"""The owner's choice of a project."""

from fastapi import APIRouter, Request, Response

from gemmamem.page.auth import OwnerAuthenticator
from gemmamem.page.visits import Visiting, key_of
from gemmamem.project.project import short_name

router = APIRouter()


@router.get("/projects")
def screen(request: Request, visit: Visiting) -> Response:
    auth: OwnerAuthenticator = request.app.state.authenticator
    home = visit.project.home.path
    roots = [(key_of(root), root.name, short_name(root, home)) for root in auth.projects.known()]
    return visit.show("projects.html", version=visit.version(), roots=roots)
