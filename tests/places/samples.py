"""What several of these test files share."""

import os


def names(space, *arguments, **options):
    return [os.path.relpath(file.path, space.root) for file in space.files(*arguments, **options)]
