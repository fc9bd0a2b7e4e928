"""Links to the page of `ui` and of `serve`, and Debian's Chromium to look at it."""

import shutil
import subprocess
from contextlib import contextmanager

import httpx

from tests.rigs.servers import AUTHORISED
from tests.support import PROGRAM


@contextmanager
def ui(log, program=PROGRAM):
    """Yield the link that it prints. It serves the current folder, in the present environment."""
    with (
        open(log, "a") as errors,
        subprocess.Popen(
            [program, "ui", "--no-open"], stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        try:
            link = process.stdout.readline().decode().strip()
            assert link, log.read_text()
            yield link
        finally:
            process.kill()


def link_for(server, user):
    reply = httpx.post(f"{server.url}/v1/users/{user}/link", headers=AUTHORISED, timeout=60)
    return reply.json()["url"]


@contextmanager
def chromium(home):
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "Chromium is not installed"
    quiet = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet, env=environment)
