import socket
import webbrowser

import uvicorn

from tests.support import eventually


def test_it_listens_on_loopback_only_and_opens_the_link_that_it_prints(cli, repo, monkeypatch):
    opened, addresses = [], []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr(
        uvicorn.Server, "run", lambda _, sockets: addresses.extend(s.getsockname() for s in sockets)
    )
    link = cli("ui").stdout.splitlines()[0]
    [(host, port)] = addresses
    assert host == "127.0.0.1" and link.startswith(f"http://127.0.0.1:{port}/enter?token=")
    assert eventually(lambda: opened) == [link]


def test_a_taken_port_is_named(cli, repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is taken" in cli("ui", "--port", port, "--no-open", code=1).output
