"""Switches to another project, and signs a user out."""

from fastapi import APIRouter, Request, Response

from gemmamem.page.auth import UserDoor
from gemmamem.page.visits import Visiting, key_of
from gemmamem.project.project import short_name

router = APIRouter()


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    auth: UserDoor = request.app.state.door
    return auth.sign_out(request)


@router.get("/projects")
def screen(visit: Visiting) -> Response:
    home = visit.project.home.path
    roots = [
        (key_of(root), root.name, short_name(root, home)) for root in visit.space.known_projects()
    ]
    return visit.show("projects.html", version=visit.version(), roots=roots)
