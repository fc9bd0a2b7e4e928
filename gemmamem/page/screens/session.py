"""Signing a user out."""

from fastapi import APIRouter, Request, Response

from gemmamem.page.doors import UserDoor

router = APIRouter()


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    door: UserDoor = request.app.state.door
    return door.sign_out(request)
