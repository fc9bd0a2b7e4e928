import socket

from tests.rigs.servers import SECRET
from tests.support import PROGRAM, run


def test_it_will_not_start_with_a_short_secret(cli, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_SECRET", "x" * 15)
    assert "at least 16" in cli("serve", code=1).stderr


def test_a_busy_port_is_an_ordinary_failure(monkeypatch):
    monkeypatch.setenv("GEMMAMEM_SECRET", SECRET)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in run(PROGRAM, "serve", "--port", taken.getsockname()[1], code=1).stderr
