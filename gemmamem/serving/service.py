"""Start-up, logging, the public address and the order of memories, for the API and the bot."""

import logging
import traceback

from gemmamem.errors import UnavailableError
from gemmamem.model.core import Memory
from gemmamem.page.tokens import checked_address
from gemmamem.project.home import Home
from gemmamem.project.project import Project
from gemmamem.workspace import Workspace

log = logging.getLogger("gemmamem")


def start() -> Workspace:
    """Set up logging, and return a workspace that no project's settings reach."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    log.setLevel(logging.INFO)
    logging.getLogger("telegram").setLevel(logging.CRITICAL)  # Its errors quote the token.
    home = Home.find()
    home.prepare_data()
    space = Workspace(home.data)
    try:  # A missing extra or a bad setting stops the start; a database that is down does not.
        space.stats(user="gemmamem")
    except UnavailableError as error:
        log.warning("%s", error)
    return space


def public_url(space: Workspace) -> str:
    return checked_address(Project(space.path, lambda _: None).settings.public_url)


def newest_first(memories: list[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda memory: memory.created or "")[::-1]


def log_failure(error: BaseException) -> None:
    """Log where it failed, and not the message, which may quote a fact or a token."""
    log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
