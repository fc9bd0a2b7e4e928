"""Which files Gemini CLI itself loads when it starts in a folder."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.paths import identity, is_inside, lineage
from gemmamem.places import discovery, private
from gemmamem.places.project import Project, marked


class Startup(NamedTuple):
    global_: list[Path]
    project: list[Path]
    private: list[Path]
    markers: tuple[str, ...]


def startup(project: Project) -> Startup:
    folder, home = project.folder, project.home
    # Gemini CLI takes the project's settings from the launch folder, not from the root.
    settings = project.gemini_settings_in(folder).over(project.user_gemini)
    names, markers = settings.file_names, settings.boundary_markers
    top = marked(lineage(folder), markers) or folder
    paths: list[Path] = []
    for place in lineage(folder):
        if place == home.gemini or not (is_inside(place, top) and is_inside(place, project.root)):
            break
        paths[:0] = _files(place / name for name in names)
    first_names = {identity(path): path for path in reversed(paths)}.values()
    personal = [n for n in names if n in project.user_gemini.file_names or n.endswith(".md")]
    index: list[Path] = []
    # This comes first, since it may change which private folder Gemini CLI finds here.
    ours = [source.path for source in discovery.private_sources(project, [folder])]
    slug = private.slugs(home).get(folder) if ours else None
    if slug and (file := private.memory_file(home, slug)) in ours:
        index = _files([file]) or _files(file.with_name(name) for name in personal)
    return Startup(
        _files(home.gemini / name for name in personal),
        sorted(first_names, key=_javascript_order),
        index,
        markers,
    )


def _files(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if os.path.exists(path) and not os.path.isdir(path)]


def _javascript_order(path: Path) -> bytes:
    return str(path).encode("utf-16-be", "surrogatepass")
