"""What several of these test files share."""

import os


def found(space):
    return [(f.code, os.path.relpath(f.file), f.line) for f in space.check()]
