"""What the tests use to set a scene and to run real programs."""

import os
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

from gemmamem.disk.open_files import retry_while_in_use

PROJECT = Path(__file__).parent.parent
FIXTURES = PROJECT / "fixtures"
PROGRAM = str(Path(sysconfig.get_path("scripts")) / "gemmamem")
WINDOWS = sys.platform == "win32"
HEADING = "## Gemini Added Memories\n"
#: In two halves, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8"


def write(path, content=""):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return retry_while_in_use(Path(path).read_bytes, path).decode()


def section(*bullets):
    return HEADING + "".join(f"- {bullet}\n" for bullet in bullets)


def new_section(*bullets):
    """As gemmamem writes it."""
    return section(*bullets).replace(HEADING, HEADING + "\n")


def texts(memories):
    return [memory.text for memory in memories]


def run(*command, code=0, **options):
    options.setdefault("timeout", 120)
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert code is None or done.returncode == code, done.stdout + done.stderr
    return done


def git(folder, *arguments, code=0, **options):
    return run("git", *arguments, cwd=folder, code=code, **options).stdout


def commit(folder, message="work"):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def files_below(folder):
    """Return the content of every file, for comparing a folder before and after."""
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def on_terminal(*arguments, columns=60, typed=b"", **environment):
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    env = {k: v for k, v in os.environ.items() if k != "COLUMNS"} | environment
    with subprocess.Popen(
        [PROGRAM, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=env
    ):
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()
