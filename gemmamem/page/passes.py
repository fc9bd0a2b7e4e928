"""The signed links and cookies of users. Any server with the same secret accepts them."""

import hashlib
from typing import NamedTuple
from urllib.parse import urlsplit

from itsdangerous import BadData, URLSafeTimedSerializer

from gemmamem.errors import SettingsError
from gemmamem.stores.users import check_name

PREFIX = "/app"


class Pass(NamedTuple):
    purpose: str  # It is signed too, so a link is no cookie and a cookie no link.
    seconds: int

    def issue(self, secret: str, user: str) -> str:
        return self._signer(secret).dumps(check_name(user))

    def holder(self, secret: str, token: str) -> str | None:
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


LINK, COOKIE = Pass("link", 10 * 60), Pass("cookie", 12 * 60 * 60)


def link(address: str, secret: str, user: str) -> str:
    return f"{address.rstrip('/')}{PREFIX}/enter?token={LINK.issue(secret, user)}"


def checked_address(public_url: str) -> str:
    """Return the setting, which may be empty, or say what is wrong with it."""
    try:
        parts = urlsplit(public_url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        valid = valid and not (parts.query or parts.fragment or parts.username)
    except ValueError:
        valid = False
    if public_url and not valid:
        raise SettingsError("public_url must be an address such as https://memory.example.com.")
    return public_url.rstrip("/")
