"""What several of these test files share."""

import os


def names(space, *arguments, **options):
    return [
        os.path.relpath(file.path, space.root).replace(os.sep, "/")
        for file in space.files(*arguments, **options)
    ]
