"""The signed links and cookies of users. Any server with the same secret accepts them."""

import hashlib
import hmac
from typing import NamedTuple
from urllib.parse import urlsplit

from itsdangerous import BadData, URLSafeTimedSerializer

from gemmamem.errors import SettingsError
from gemmamem.stores.users import check_name

PREFIX = "/app"
LINK_PATH = f"{PREFIX}/enter"


class TokenKind(NamedTuple):
    """One kind of signed token, which names a user and expires after `seconds`."""

    purpose: str  # It is signed too, so a link is no cookie and a cookie no link.
    seconds: int

    def issue(self, secret: str, user: str) -> str:
        return self._signer(secret).dumps(check_name(user))

    def verify(self, secret: str, token: str) -> str | None:
        """Return the user that `token` names, or None if it is forged or has expired."""
        try:
            return str(self._signer(secret).loads(token, max_age=self.seconds))
        except BadData:
            return None

    def _signer(self, secret: str) -> URLSafeTimedSerializer:
        return URLSafeTimedSerializer(
            secret.encode(errors="surrogateescape"),
            salt=f"gemmamem {self.purpose} 1",
            signer_kwargs={"digest_method": hashlib.sha256, "key_derivation": "hmac"},
        )


LINK = TokenKind("link", 10 * 60)
#: A browser shows its cookie to every port of the host, so it is good only with `page_key`.
BROWSER_COOKIE = TokenKind("browser cookie", 12 * 60 * 60)
#: A program such as curl cannot run resume.js to find the key, so its cookie is good alone.
PROGRAM_COOKIE = TokenKind("cookie", BROWSER_COOKIE.seconds)


def page_key(secret: str, user: str) -> str:
    """Return the key in the address of a user's page. No cookie or name gives it away."""
    message = f"gemmamem page key 1 {user}".encode()
    return hmac.new(secret.encode(errors="surrogateescape"), message, "sha256").hexdigest()[:32]


def link(address: str, secret: str, user: str) -> str:
    """Return a link that signs `user` in to the page at `address`."""
    return f"{address.rstrip('/')}{LINK_PATH}?token={LINK.issue(secret, user)}"


def checked_address(public_url: str) -> str:
    """Return the `public_url` setting with no final slash, or refuse it. It may be empty."""
    try:
        parts = urlsplit(public_url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        valid = valid and not (parts.query or parts.fragment or parts.username)
    except ValueError:
        valid = False
    if public_url and not valid:
        raise SettingsError("public_url must be an address such as https://memory.example.com.")
    return public_url.rstrip("/")
