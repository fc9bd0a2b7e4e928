"""What several of these test files share."""


def body(space):
    return space.context(all=True).split("Applies to the whole project.\n\n")[1]
