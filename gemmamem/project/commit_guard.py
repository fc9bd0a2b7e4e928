"""Tells whether git still runs our pre-commit hook, which another tool may have replaced."""

from pathlib import Path

from gemmamem.disk import git
from gemmamem.disk.reading import read_bytes
from gemmamem.project.project import Project

HUSKY, FRAMEWORK_CONFIG = ".husky", ".pre-commit-config.yaml"


def is_off(project: Project) -> bool:
    """Tell whether `install git` was run in this clone, and its hook no longer is."""
    if not (top := project.repository):
        return False
    shared = git.git_folders(top)[1]
    config = (read_bytes(shared / "config") or b"").lower()
    if b"[gemmamem]" not in config:
        return False
    if b"hookspath" not in config and calls_us(shared / "hooks" / "pre-commit"):
        return False  # The usual case needs no call of git.
    script = git.git_path(top, "hooks") / "pre-commit"
    if top / HUSKY in script.parents and calls_us(top / HUSKY / "pre-commit"):
        return False
    is_frameworks = b"pre-commit.com" in (read_bytes(script) or b"")
    return not (calls_us(script) or (is_frameworks and calls_us(top / FRAMEWORK_CONFIG)))


def calls_us(path: Path) -> bool:
    return path.is_file() and b"gemmamem" in (read_bytes(path) or b"")
