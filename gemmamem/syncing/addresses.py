"""The address of a sync repository: which are refused, and how one is shown."""

import os
import re

from gemmamem.disk.paths import real
from gemmamem.errors import RefusedError
from gemmamem.places import identity, private
from gemmamem.places.project import Project


def checked(project: Project, remote: str) -> str:
    """Return the address as it works from any folder, unless it is the project's own."""
    if not remote.strip() or remote.startswith("-") or not remote.isprintable():
        raise RefusedError("That is no address of a git repository.")
    path = project.folder / os.path.expanduser(remote)
    address = str(real(path)) if os.path.exists(path) else remote
    if top := project.repository:
        own = [top, *private.git_folders(top)]
        known = identity.ask_git(top).wide.remotes | {real(folder).as_posix() for folder in own}
        if identity.normalised(address, project.folder) in known:
            raise RefusedError(
                f"{shown(remote)} is this project's own repository, where others would see your "
                "global and private memories. Sync needs a private one of its own."
            )
    return address


def shown(text: str) -> str:
    """Return an address, or git's words about one, without a user name, password or query."""
    return re.sub(r"(?<=://)[^/\s]*@|\?\S*", "", text)
