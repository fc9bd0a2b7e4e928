"""Who gets in: the owner of the files, or one user of a server."""

import secrets
from abc import ABC, abstractmethod
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from gemmamem.errors import NotFoundError
from gemmamem.memories import projects
from gemmamem.page import passes
from gemmamem.page.visits import Visit, key_of


class Door(ABC):
    prefix: str
    #: Tells someone who is not signed in what to do.
    way_in: str

    @abstractmethod
    def serves(self, host: str) -> bool: ...

    @abstractmethod
    def enter(self, request: Request, token: str) -> Response | None:
        """Trade a link's token for a cookie and a redirect."""

    @abstractmethod
    def admits(self, request: Request) -> bool: ...

    @abstractmethod
    def visit(self, request: Request) -> Visit:
        """Return what an admitted request may reach."""

    def origins(self, request: Request) -> list[str]:
        return [f"{request.scope['scheme']}://{request.headers.get('host')}"]


class OwnerDoor(Door):
    prefix = ""
    way_in = "A link signs in one browser, once. For a new one, run `gemmamem ui` again."

    def __init__(self, folder: Path, port: int) -> None:
        self._folder, self._hosts = folder, [f"127.0.0.1:{port}", f"localhost:{port}"]
        self._cookie = f"gemmamem-{port}"  # A browser shares cookies between ports.
        self._session, token = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self._unused = [token]
        self._folders = {Visit(folder).key: folder}
        self.link = f"http://{self._hosts[0]}/enter?token={token}"

    def serves(self, host: str) -> bool:
        return (host if ":" in host else f"{host}:80") in self._hosts

    def enter(self, request: Request, token: str) -> Response | None:
        if not (self._unused and _same(token, self._unused[0])):
            return None
        self._unused.clear()
        response = RedirectResponse("/", 303)
        response.set_cookie(self._cookie, self._session, httponly=True, samesite="strict")
        return response

    def admits(self, request: Request) -> bool:
        return _same(request.cookies.get(self._cookie, ""), self._session)

    def visit(self, request: Request) -> Visit:
        if not (key := request.query_params.get("at")):
            return Visit(self._folder)
        if key not in self._folders:
            known = projects.known(Visit(self._folder).project)
            self._folders = {key_of(root): root for root in known} | self._folders
        if key not in self._folders:
            raise NotFoundError("gemmamem knows no such project.")
        return Visit(self._folders[key])


class UserDoor(Door):
    prefix = passes.PREFIX
    way_in = "Your link or your visit has run out. Ask for a new link where you got the last one."
    _COOKIE = "gemmamem"

    def __init__(self, folder: Path, secret: str, public_url: str) -> None:
        self._folder, self._secret, self._public = folder, secret, urlsplit(public_url)

    def serves(self, host: str) -> bool:
        return True  # The operator's proxy picks the names, and the cookie is bound to one.

    def origins(self, request: Request) -> list[str]:
        if not self._public.netloc:
            return super().origins(request)
        default_port = ":443" if self._public.scheme == "https" else ":80"
        public = f"{self._public.scheme}://{self._public.netloc.lower().removesuffix(default_port)}"
        return [public, *super().origins(request)]

    def enter(self, request: Request, token: str) -> Response | None:
        if (user := passes.LINK.holder(self._secret, token)) is None:
            return None
        path = self._public.path + self.prefix
        response = RedirectResponse(f"{path}/", 303)
        response.set_cookie(
            self._COOKIE,
            passes.COOKIE.issue(self._secret, user),
            max_age=passes.COOKIE.seconds,
            path=path,
            secure="https" in (self._public.scheme, request.scope["scheme"]),
            httponly=True,
            samesite="lax",  # A strict one would be withheld after a link from another site.
        )
        return response

    def admits(self, request: Request) -> bool:
        """A tab that was opened for one user must not act for the next who signs in."""
        user = self._user(request)
        return user is not None and request.query_params.get("at") in (None, key_of(user))

    def visit(self, request: Request) -> Visit:
        if (user := self._user(request)) is None:  # It ran out after the gate had looked.
            raise NotFoundError(self.way_in)
        return Visit(self._folder, user)

    def _user(self, request: Request) -> str | None:
        return passes.COOKIE.holder(self._secret, request.cookies.get(self._COOKIE, ""))


def _same(given: str, expected: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, expected)
