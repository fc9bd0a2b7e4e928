"""The list of the clones in which `install git` was run, for `uninstall --all`."""

import os
from pathlib import Path

from gemmamem.disk import json_state
from gemmamem.disk.locks import locked
from gemmamem.project.project import Project

FORMAT = 1


def known(project: Project) -> list[Path]:
    found = json_state.read_or_none(_file(project), lambda data: data["clones"], format=FORMAT)
    return [Path(path) for path in found or () if os.path.isdir(path)]


def note(project: Project) -> None:
    project.home.prepare_data()
    with locked(project.home.data):
        clones = sorted(map(str, {*known(project), project.root}))
        json_state.write(_file(project), {"format": FORMAT, "clones": clones})


def _file(project: Project) -> Path:
    return project.home.data / "clones.json"
