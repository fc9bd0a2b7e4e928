"""Authenticates requests to the page: those of the files' owner, or of one user of a server."""

import secrets
from abc import ABC, abstractmethod
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from gemmamem.errors import RefusedError
from gemmamem.page import tokens
from gemmamem.page.folders import ProjectFolders
from gemmamem.page.problems import not_signed_in, problem
from gemmamem.page.visits import Visit


class Authenticator(ABC):
    """One kind of sign-in.

    A browser sends a host's cookies to all of its ports. So besides its cookie, a browser needs a
    secret in the page's address, which no other port is told.
    """

    #: The path below which the screens lie, and the path of a sign-in link.
    prefix: str
    link_path: str

    @abstractmethod
    def accepts_host(self, host: str) -> bool: ...

    @abstractmethod
    def sign_in(self, request: Request, token: str) -> Response:
        """Sign in: exchange a link's token for a cookie and a redirect, or refuse the link."""

    @abstractmethod
    def is_authenticated(self, request: Request) -> bool: ...

    @abstractmethod
    def refusal(self, request: Request) -> Response:
        """Return the response that tells someone who is not signed in what to do."""

    @abstractmethod
    def visit(self, request: Request) -> Visit:
        """Return the workspace and the user of an authenticated request."""

    def origins(self, request: Request) -> list[str]:
        """Return the origins that may ask for a change."""
        return [f"{request.scope['scheme']}://{request.headers.get('host')}"]


class OwnerAuthenticator(Authenticator):
    """Signs in the owner of the files, by a link that works once.

    The screens lie below a secret path, and the cookie is sent to that path alone.
    """

    link_path = "/enter"
    _COOKIE = "gemmamem-ui"
    _NEW_LINK_ADVICE = "A link signs in one browser, once. For a new one, run `gemmamem ui` again."

    def __init__(self, folder: Path, port: int) -> None:
        self.projects = ProjectFolders(folder)
        self._hosts = [f"127.0.0.1:{port}", f"localhost:{port}"]
        self.prefix = f"/{secrets.token_hex(16)}"
        self._session, self._token = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self._link_is_used = False
        self.link = f"http://{self._hosts[0]}{self.link_path}?token={self._token}"

    def accepts_host(self, host: str) -> bool:
        return (host if ":" in host else f"{host}:80") in self._hosts

    def sign_in(self, request: Request, token: str) -> Response:
        is_genuine = _constant_time_equal(token, self._token)
        if self._link_is_used or not is_genuine:
            return not_signed_in(request, self._NEW_LINK_ADVICE, resume=is_genuine)
        self._link_is_used = True
        response = RedirectResponse(f"{self.prefix}/", 303)
        response.set_cookie(
            self._COOKIE, self._session, path=self.prefix, httponly=True, samesite="strict"
        )
        return response

    def is_authenticated(self, request: Request) -> bool:
        return _constant_time_equal(request.cookies.get(self._COOKIE, ""), self._session)

    def refusal(self, request: Request) -> Response:
        return not_signed_in(request, self._NEW_LINK_ADVICE, resume=request.scope["path"] == "/")

    def visit(self, request: Request) -> Visit:
        return Visit(self.projects.folder(request.query_params.get("at", "")))


class UserAuthenticator(Authenticator):
    """Signs in one user of a server, by a signed link.

    Each request of a tab names its user by a secret key, `at`, which must match the cookie. So a
    tab that was opened for one user can neither act for the next, nor show their page.
    """

    prefix, link_path = tokens.PREFIX, tokens.LINK_PATH
    _COOKIE = "gemmamem"
    _NEW_LINK_ADVICE = "Ask for a new link where you got the last one."
    _ENDED = f"You have signed out, or your visit has run out. {_NEW_LINK_ADVICE}"

    def __init__(self, folder: Path, secret: str, public_url: str) -> None:
        self._folder, self._secret, self._public = folder, secret, urlsplit(public_url)

    def accepts_host(self, host: str) -> bool:
        return True  # The operator's proxy picks the names, and the cookie is bound to one.

    def origins(self, request: Request) -> list[str]:
        if not self._public.netloc:
            return super().origins(request)
        default_port = ":443" if self._public.scheme == "https" else ":80"
        public = f"{self._public.scheme}://{self._public.netloc.lower().removesuffix(default_port)}"
        return [public, *super().origins(request)]

    def sign_in(self, request: Request, token: str) -> Response:
        if (user := tokens.LINK.verify(self._secret, token)) is None:
            said = f"It has run out, or a part of it is missing. {self._NEW_LINK_ADVICE}"
            return problem(request, 401, said, "This link does not work")
        cookie, address = tokens.PROGRAM_COOKIE, f"{self._public_path}/"
        if "text/html" in request.headers.get("accept", ""):
            cookie, address = tokens.BROWSER_COOKIE, f"{address}?at={self._key(user)}"
        response = RedirectResponse(address, 303)
        self._set_cookie(request, response, cookie.issue(self._secret, user), cookie.seconds)
        return response

    def sign_out(self, request: Request) -> Response:
        response = RedirectResponse(f"{self._public_path}/", 303)
        self._set_cookie(request, response, "", seconds=0)
        return response

    def is_authenticated(self, request: Request) -> bool:
        if "at" not in request.query_params:
            return self._cookie_user(request, tokens.PROGRAM_COOKIE) is not None
        user = self._user(request)
        return user is not None and _constant_time_equal(
            request.query_params["at"], self._key(user)
        )

    def refusal(self, request: Request) -> Response:
        if self._user(request) is None:
            return not_signed_in(request, self._ENDED)
        if "at" in request.query_params:
            said = f"This browser is now signed in as someone else. {self._NEW_LINK_ADVICE}"
            return not_signed_in(request, said)
        is_front_page = request.scope["path"] == f"{self.prefix}/"
        said = f"This address is not complete. {self._NEW_LINK_ADVICE}"
        return not_signed_in(request, said, resume=is_front_page)

    def visit(self, request: Request) -> Visit:
        if (user := self._user(request)) is None:  # The cookie expired a moment ago.
            raise RefusedError(self._ENDED)
        return Visit(self._folder, user, self._key(user))

    @property
    def _public_path(self) -> str:
        return self._public.path + self.prefix

    def _set_cookie(self, request: Request, response: Response, value: str, seconds: int) -> None:
        response.set_cookie(
            self._COOKIE,
            value,
            max_age=seconds,
            path=self._public_path,
            secure="https" in (self._public.scheme, request.scope["scheme"]),
            httponly=True,
            samesite="lax",  # A strict one would not be sent after a link from another site.
        )

    def _key(self, user: str) -> str:
        return tokens.page_key(self._secret, user)

    def _cookie_user(self, request: Request, cookie: tokens.TokenKind) -> str | None:
        return cookie.verify(self._secret, request.cookies.get(self._COOKIE, ""))

    def _user(self, request: Request) -> str | None:
        user = self._cookie_user(request, tokens.BROWSER_COOKIE)
        return user or self._cookie_user(request, tokens.PROGRAM_COOKIE)


def _constant_time_equal(given: str, expected: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, expected)
