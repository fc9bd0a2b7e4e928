"""A client that is signed in to the owner's page."""

from starlette.testclient import TestClient

from gemmamem.page.app import PageApp
from gemmamem.page.auth import OwnerAuthenticator

ADDRESS = "http://127.0.0.1:8765"


def signed_in(folder):
    auth = OwnerAuthenticator(folder, 8765)
    client = TestClient(PageApp(auth), ADDRESS, headers={"Origin": ADDRESS})
    client.base_url = client.get(auth.link).url
    return client
