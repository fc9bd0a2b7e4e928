"""Answers a command's questions on a real terminal, each once it has been asked."""

import os
import subprocess
from contextlib import suppress

from tests.support import PROGRAM


def answering(arguments, question, keys):
    import pty
    import termios

    from tests.support import eventually

    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    shown, answered = "", 0
    with subprocess.Popen([PROGRAM, *arguments], **streams), suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 65536):
            shown += chunk.decode()
            if shown.count(question) > answered:
                # Entering raw mode drops what was typed before.
                eventually(lambda: not termios.tcgetattr(ours)[3] & termios.ICANON)
                os.write(ours, keys[answered].encode())
                answered += 1
    os.close(ours)
    return shown
