"""What every HTTP request passes first: the secret, the size limit and the log."""

import hmac
import time

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gemmamem import limits
from gemmamem.page.passes import PREFIX
from gemmamem.serving.service import log, log_failure

HEALTH = "/healthz"


def failure(status: int, cause: str) -> JSONResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(status)
    return JSONResponse({"detail": cause.encode(errors="replace").decode()}, status, headers)


class ApiGate:
    def __init__(self, app: ASGIApp, secret: str, page: ASGIApp) -> None:
        self._page = page
        self._app, self._secret = app, secret.encode(errors="surrogateescape")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == HEALTH:
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            # The users' page has a gate of its own, and no way to the API.
            is_page = f"{scope['path']}/".startswith(f"{PREFIX}/")
            await (self._page if is_page else self._admit)(scope, receive, noting)
        except Exception as error:
            log_failure(error)
            if not status:
                await failure(500, "Something failed; see the server's log.")(
                    scope, receive, noting
                )
        if status == 200 and scope["path"] == f"{PREFIX}/version":  # An open page asks each second.
            return
        # The route's pattern, since a path names a user and a query may hold a fact.
        route = getattr(scope.get("route"), "path", "-")
        log.info(
            "%s %s %d %.0f ms",
            scope["method"],
            route,
            status,
            1000 * (time.perf_counter() - started),
        )

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self._secret):
            cause = "Send the header Authorization: Bearer, with the server's GEMMAMEM_SECRET."
            await failure(401, cause)(scope, receive, send)
            return
        if b"%2f" in scope.get("raw_path", b"").lower():  # The router would take it for a slash.
            await failure(422, "A user's name or an id cannot hold a slash.")(scope, receive, send)
            return
        body, more = bytearray(), True
        size = int(headers.get(b"content-length", 0))
        while more and size <= limits.REQUEST_BYTES:
            message = await receive()
            if message["type"] != "http.request":
                return
            body += message.get("body", b"")
            size, more = len(body), message.get("more_body", False)
        if size > limits.REQUEST_BYTES:
            cause = (
                f"The body is larger than the limit of {limits.REQUEST_BYTES // limits.MIB} MiB."
            )
            await failure(413, cause)(scope, receive, send)
            return
        pending: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return pending.pop() if pending else await receive()

        await self._app(scope, replay, send)
