"""Draws the README's picture from what the program really prints: `python -m docs.picture`."""

import html
import re
import shlex
import shutil
from pathlib import Path

from benchmarks.harness import scene
from tests.support import FIXTURES, on_terminal

COMMANDS = ["add --scope project Deploys go out on Thursdays", "files --all", "recall"]
COLUMNS, WIDTH, HEIGHT = 76, 8.4, 17
STYLES = {"1": 'font-weight="bold"', "2": 'opacity=".6"', "36": 'fill="#6cc"', "32": 'fill="#8c6"'}


def spans(line):
    """Place every character, so that the columns line up in any font."""
    column, styles = 0, []
    for code, text in re.findall(r"\x1b\[(\d+)m|([^\x1b ]+| +)", line):
        if code:
            styles = [*styles, STYLES[code]] if code != "0" else []
        elif text.strip():
            places = " ".join(f"{16 + WIDTH * (column + n):g}" for n in range(len(text)))
            yield f'<tspan x="{places}" {" ".join(styles)}>{html.escape(text)}</tspan>'
        column += len(text)


with scene() as root:
    shutil.copytree(FIXTURES / "shop", root, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "home", Path.home(), dirs_exist_ok=True)
    lines = []
    for command in COMMANDS:
        shown = on_terminal(*shlex.split(command), columns=COLUMNS)
        lines += [f"\x1b[32m$ gemmamem {command}\x1b[0m", *shown.splitlines(), ""]
rows = (
    f'<text y="{28 + HEIGHT * n}">{"".join(spans(line))}</text>' for n, line in enumerate(lines)
)
size = f'width="{32 + WIDTH * COLUMNS:.0f}" height="{14 + HEIGHT * len(lines)}"'
Path(__file__).with_name("terminal.svg").write_text(
    f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="14" '
    f'fill="#ddd">\n<rect {size} rx="8" fill="#1e1e24"/>\n' + "\n".join(rows) + "\n</svg>\n",
    encoding="utf-8",
)
