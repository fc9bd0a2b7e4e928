"""Debian's Caddy as a TLS proxy on loopback, with a certificate that it makes itself."""

import shutil
import ssl
import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.support import eventually, read, write

CADDYFILE = """\
{{
	admin off
	skip_install_trust
	auto_https disable_redirects
	ocsp_stapling off
	servers {{
		protocols h1 h2
	}}
}}

https://127.0.0.1:{port} {{
	bind 127.0.0.1
	tls internal
	handle_path {prefix}/* {{
		reverse_proxy 127.0.0.1:{upstream}
	}}
	handle {{
		respond 404
	}}
}}
"""


@contextmanager
def caddy(folder, port, prefix, upstream):
    """Pass what comes to `port` below `prefix` on to the port `upstream`, without the prefix.

    Yield a TLS context that trusts this Caddy alone. All of its files lie in `folder`.
    """
    program = shutil.which("caddy")
    assert program, "Caddy is not installed"
    settings = CADDYFILE.format(port=port, prefix=prefix, upstream=upstream)
    command = [program, "run", "--config", write(folder / "Caddyfile", settings)]
    environment = {name: str(folder) for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")}
    root = folder / "caddy/pki/authorities/local/root.crt"

    def trust_once_it_answers():
        assert process.poll() is None, read(folder / "log")
        with suppress(OSError, httpx.TransportError):  # It listens before it has a certificate.
            trust = ssl.create_default_context(cafile=root)
            httpx.get(f"https://127.0.0.1:{port}/", verify=trust, trust_env=False)
            return trust
        return None

    with (
        open(folder / "log", "w") as log,
        subprocess.Popen(command, env=environment, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            yield eventually(trust_once_it_answers, 60)
        finally:
            process.kill()
