"""Takes the README's picture of the page, on the fixtures: `python -m docs.screenshot`."""

import shutil
from datetime import date, timedelta
from pathlib import Path

from benchmarks.harness import scene
from gemmamem import Workspace
from tests.rigs.page import chromium, ui
from tests.support import FIXTURES

with scene() as scratch:
    root = scratch.rename(scratch.with_name("shop"))
    shutil.copytree(FIXTURES / "shop", root, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "home", Path.home(), dirs_exist_ok=True)
    Workspace(actor="agent:claude-code").add(
        "Run `make seed` before the checkout tests", scope="project", category="testing"
    )
    Workspace(actor="agent:codex").add(
        "Is moving the cart to the new pricing API",
        scope="private",
        expires=date.today() + timedelta(14),
    )
    Workspace(actor="cli").add("Wants a short plan before any large change", pin=True)
    with ui(root.with_name("log")) as link, chromium(Path.home()) as browser:
        page = browser.new_page(viewport={"width": 1040, "height": 900}, device_scale_factor=1.5)
        page.goto(link)
        page.screenshot(path=Path(__file__).with_name("page.png"))
