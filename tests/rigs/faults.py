"""Making one system call of a write fail."""

import os
import signal
from functools import partial
from itertools import count

from gemmamem import GemmamemError

STEPS = ("open", "mkdir", "fchmod", "fsync", "replace", "unlink", "truncate")


def fails_at(step, fault, action, calls=STEPS):
    """Run `action` in a child whose `step`th system call fails; tell whether it got that far."""
    child = os.fork()
    if not child:
        counter, status = count(1), 3

        def failing(real, *arguments, **options):
            if next(counter) != step:
                return real(*arguments, **options)
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(fault, os.strerror(fault))

        try:
            for name in calls:
                setattr(os, name, partial(failing, getattr(os, name)))
            try:
                action()
            except GemmamemError:
                status = 1
            else:
                status = int(next(counter) > step)
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status != 3, f"step {step} raised an error that is not ours"
    return status != 0
