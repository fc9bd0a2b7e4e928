"""Signs a user out."""

from fastapi import APIRouter, Request, Response

from gemmamem.page.auth import UserAuthenticator

router = APIRouter()


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    auth: UserAuthenticator = request.app.state.authenticator
    return auth.sign_out(request)
