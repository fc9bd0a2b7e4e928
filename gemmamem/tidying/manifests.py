"""Reads the packages, scripts and targets that a project's manifests and makefiles declare."""

import json
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gemmamem.tidying.project_tree import ProjectTree

_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_MAKEFILE_GENERATORS = ("CMakeLists.txt", "Makefile.am", "Makefile.in", "Makefile.PL", "configure")
_NOT_OWN = re.compile(
    r"(?:^|/)(?:vendor|third.party|node_modules|\w*fixtures\w*|examples?|tests?)/"
)
_DECLARED_NAME = re.compile(
    r"""^\[(?:project|package|tool\.poetry)\]\s*\n(?:(?!\[).*\n)*?name\s*=\s*["'](.+?)["']"""
    r"|^module (\S+)",
    re.MULTILINE,
)

_ASSIGNMENT = re.compile(r"^(?:export |override )? *([\w.-]+)\s*[:?+]*=(.*)", re.MULTILINE)
_REFERENCE = re.compile(r"\$[({]([^$(){}]*)[)}]|\$\w")
_RULE = re.compile(r"^(?!\t)([^:=\n]+?)&?::?(?![:=])(.*)", re.MULTILINE)
_INCLUDE = re.compile(r"^ *[-s]?include\s+(.*)", re.MULTILINE)


class Manifests:
    """Answers whether a project declares a script, a target or a package.

    In a monorepo, what any package declares counts: memories seldom say where to run it.
    """

    def __init__(self, tree: ProjectTree) -> None:
        self._tree = tree

    def lacks_script(self, name: str) -> bool:
        if self._scripts is None or name in self._scripts:
            return False
        return not os.path.lexists(self._tree.root / "node_modules" / ".bin" / name)

    def lacks_target(self, name: str) -> bool:
        plain, patterns = self._targets
        return name not in plain and not _matches_pattern(patterns, name)

    @cached_property
    def package_names(self) -> list[str]:
        """The names that manifests declare, and those by which Python code is imported."""
        inits = self._tree.files_named("__init__.py")
        folders = {os.path.dirname(path) for path in inits if not _NOT_OWN.search(path)}
        names: list[object] = [
            os.path.basename(folder) for folder in folders if os.path.dirname(folder) not in folders
        ]
        for path in self._tree.files_named(
            "package.json", "pyproject.toml", "Cargo.toml", "go.mod"
        ):
            if _NOT_OWN.search(path):
                continue
            if path.endswith(".json"):
                names.append((self._package(path) or {}).get("name"))
            elif match := _DECLARED_NAME.search(self._tree.text_of(path) or ""):
                names.append(match[1] or match[2])
        return sorted({name for name in names if isinstance(name, str)})

    @cached_property
    def _scripts(self) -> set[str] | None:
        """Scripts, and dependencies, whose programs run the same way. None is unknown."""
        if self._tree.has_unseen_folders or self._tree.files_named("package.yaml", "package.json5"):
            return None
        names: set[str] = set()
        for path in self._find("package.json"):
            if (package := self._package(path)) is None:
                return None
            for key in ("scripts", "bin", "dependencies", "devDependencies"):
                if isinstance(table := package.get(key), dict):
                    names.update(table)
        return names

    @cached_property
    def _targets(self) -> tuple[set[str], set[str]]:
        """Plain targets and patterns. Where we cannot know them all, the pattern is %."""
        tree = self._tree
        if tree.has_unseen_folders or tree.files_named(*_MAKEFILE_GENERATORS):
            return set(), {"%"}
        pending = [(path, path.parent) for path in self._find(*_MAKEFILES)]
        seen, targets = set(pending), set()
        while pending:
            path, folder = pending.pop()
            if (text := tree.text_of(path)) is None:
                return set(), {"%"}
            makefile = _parse_makefile(text)
            targets.update(makefile.targets)
            for name in makefile.includes:
                included = (Path(os.path.normpath(folder / name)), folder)
                if included not in seen and not re.search(r"\.env\b|\.d$", name):
                    seen.add(included)
                    pending.append(included)
        return targets, {target for target in targets if "%" in target}

    def _find(self, *names: str) -> set[Path]:
        """Return the files of these names, with ignored ones at the root and those above it."""
        root = self._tree.root
        top = self._tree.project.repository or root
        above = [
            folder / name
            for folder in (root, *root.parents)
            if folder.is_relative_to(top)
            for name in names
        ]
        listed = [root / path for path in self._tree.files_named(*names)]
        if self._tree.is_complete:
            listed = list(filter(os.path.exists, listed))
        return {*listed, *filter(os.path.exists, above)}

    def _package(self, path: str | Path) -> dict[str, object] | None:
        try:
            package = json.loads(self._tree.text_of(path) or "")
        except (ValueError, RecursionError):
            return None
        return package if isinstance(package, dict) else None


class _Makefile(NamedTuple):
    targets: list[str]  # In these, % stands for any text.
    includes: list[str]


def _parse_makefile(text: str) -> _Makefile:
    text = re.sub(r"#.*", "", re.sub(r"\\\r?\n", " ", text.removeprefix("\ufeff")))
    values: dict[str, str] = {}
    for name, value in _ASSIGNMENT.findall(text):
        values[name] = f"{values.get(name, '')} {value}".strip()

    def value_of(reference: re.Match[str]) -> str:
        value = values.get(reference[1], "%")
        start, end = reference.span()
        around = reference.string[start - 1 : start] + reference.string[end : end + 1]
        is_word = not around.strip(" \t\r\n:")
        return value if "$" not in value and (is_word or " " not in value) else "%"

    for _ in range(4):  # References may be nested.
        text = _REFERENCE.sub(value_of, text)
    targets = []
    for names, needs in _RULE.findall(text):
        targets += needs.split() if names.strip() == ".PHONY" else names.split()
    includes = [name for line in _INCLUDE.findall(text) for name in line.split()]
    return _Makefile(["%" if name == ".DEFAULT" else name for name in targets], includes)


def _matches_pattern(patterns: Iterable[str], name: str) -> bool:
    return any(
        name.startswith(pattern.partition("%")[0]) and name.endswith(pattern.rpartition("%")[2])
        for pattern in patterns
    )
