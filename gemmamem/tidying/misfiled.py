"""Finds the global memories that are about one project."""

import re
from collections.abc import Sequence

from gemmamem.places.private import main_worktree
from gemmamem.text.named_paths import source_paths
from gemmamem.text.project_names import is_distinctive_path, names_project, stands_as_name
from gemmamem.tidying.manifests import Manifests
from gemmamem.tidying.project_tree import ProjectTree

_GENERAL = re.compile(
    r"\b(?:(?:all|every|any|each|other|new) (?:of )?(?:my )?(?:\w+ )?(?:projects?|repo\w*)"
    r"|everywhere|e\.g|for example|such as)\b",
    re.IGNORECASE,
)


def named_parts(tree: ProjectTree, texts: Sequence[str]) -> list[str | None]:
    """Return for each text the project's name, path or package that it names, or None."""
    if not tree.project.scannable:
        return [None for _ in texts]
    name, manifests = main_worktree(tree.root).name, Manifests(tree)
    return [
        None if _GENERAL.search(text) else _named_part(tree, manifests, name, text)
        for text in texts
    ]


def _named_part(tree: ProjectTree, manifests: Manifests, name: str, text: str) -> str | None:
    if names_project(text, name) or re.search(_whole(str(tree.root)), text):
        return name
    for path in source_paths(text, tree.has_folder):
        if is_distinctive_path(path.name) and tree.has(path.name):
            return path.name
    for package in manifests.package_names:
        # People leave the scope or the host out of `@acme/shop` and `example.com/acme/shop`.
        if names_project(text, package) or stands_as_name(text, package.rpartition("/")[2]):
            return package
    return None


def _whole(path: str) -> str:
    return rf"{re.escape(path)}(?![\w-])"
