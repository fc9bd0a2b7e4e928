"""Finds the paths, scripts, targets and symbols that memories name and the project lacks."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence, Set
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple

from gemmamem.language.prefixes import shared_prefixes, split_prefix
from gemmamem.project.discovery import memory_names
from gemmamem.tidying.manifests import Manifests
from gemmamem.tidying.project_tree import ProjectTree
from gemmamem.tidying.stale.existence import Mention, implies_exists, implies_generated
from gemmamem.tidying.stale.mentions import (
    is_anchored,
    named_scripts,
    named_symbols,
    named_targets,
    source_paths,
)

#: An import leaves the extension out.
_MODULE_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".py", ".rb", ".vue")


Kind = Literal["path", "script", "target", "symbol"]

_CHUNK = 1 << 20
_IGNORED_BYTES = 128 * _CHUNK
_CODE = (".ts", ".py", ".pyi", ".go", ".rb", ".php", ".dart", ".java", ".cs", ".h")
#: An old build still holds the names that the sources have lost.
_NOT_EVIDENCE = frozenset([".git", "dist", "build", "out", "target", "__pycache__"])
#: A table for `bytes.translate`.
_SIGNS_AS_SPACES = re.sub(rb"\W", b" ", bytes(range(256)))
#: Snapshots and live documents repeat the memories, wherever they were written.
_GENERATED = re.compile(rb"<!-- gemmamem:begin.*?(?:<!-- gemmamem:end -->|\Z)", re.DOTALL)


class Missing(NamedTuple):
    """Something that a memory names and the project lacks."""

    kind: Kind
    name: str


def missing_names(tree: ProjectTree, memories: Sequence[tuple[Path, str]]) -> list[list[Missing]]:
    """Return what is missing for each memory, given as the folder where it applies and its text."""
    if not tree.project.scannable:
        return [[] for _ in memories]
    manifests = Manifests(tree)
    prefixes = shared_prefixes(text for _, text in memories)
    suspects = [
        (folder, list(_suspects(tree, manifests, folder, text, prefixes)))
        for folder, text in memories
    ]
    named = {(folder, suspect) for folder, found in suspects for suspect in found}
    absent = _absent_symbols(tree, {name for _, (kind, name) in named if kind == "symbol"})
    excused = _maybe_not_built(
        tree, {(folder, name) for folder, (kind, name) in named if kind == "path"}
    )

    def is_confirmed(folder: Path, suspect: Missing) -> bool:
        if suspect.kind == "symbol":
            return suspect.name in absent
        return suspect.kind != "path" or (folder, suspect.name) not in excused

    return [
        [suspect for suspect in found if is_confirmed(folder, suspect)]
        for folder, found in suspects
    ]


def _suspects(
    tree: ProjectTree, manifests: Manifests, folder: Path, text: str, prefixes: Set[str]
) -> Iterator[Missing]:
    """Yield what the project lacks, if every mention of it in `text` says that it is there."""
    claims: dict[Missing, list[bool]] = {}

    def note(kind: Kind, mention: Mention, *, doubted: bool = False) -> None:
        claims.setdefault(Missing(kind, mention.name), []).append(
            not doubted and implies_exists(mention)
        )

    for path in source_paths(text, tree.has_folder):
        if not _exists(tree, folder, path.name):
            note("path", path, doubted=implies_generated(path))
    for script in named_scripts(text):
        if manifests.lacks_script(script.name):
            note("script", script)
    for target in named_targets(text):
        if manifests.lacks_target(target.name):
            note("target", target)
    for symbol in named_symbols(text):
        note("symbol", symbol)
    for suspect in (suspect for suspect, claimed in claims.items() if all(claimed)):
        # A name in a heading does not tell whether each memory below it still holds.
        if suspect.name not in split_prefix(text, prefixes).statement:
            continue
        if suspect.kind != "path" or _was_here(tree, suspect.name, text):
            yield suspect


def _was_here(tree: ProjectTree, path: str, text: str) -> bool:
    """Tell whether the project once had `path`.

    One that it never had is mostly an example, a tool's file or another project's. With no history
    to ask, only one that starts in a folder of the project is taken for its own.
    """
    if any(tree.once_had(path + ending) for ending in ("", *_MODULE_ENDINGS)):
        return True
    return not tree.has_history and (is_anchored(path, tree.has_folder) or f"./{path}" in text)


def _exists(tree: ProjectTree, folder: Path, path: str) -> bool:
    if os.path.lexists(f"{folder}/{path}") or tree.has(path):
        return True
    # Local settings are copied from an example.
    endings = (".example", ".sample", ".template", ".in", ".dist")
    if not os.path.splitext(path)[1]:
        return any(tree.has(path + ending) for ending in _MODULE_ENDINGS)
    stem, extension = os.path.splitext(path)
    return bool(
        tree.files_named(*(path + ending for ending in endings), f"{stem}.example{extension}")
    )


def _maybe_not_built(tree: ProjectTree, paths: set[tuple[Path, str]]) -> set[tuple[Path, str]]:
    """Return those that may just not have been built or checked out here."""
    if not paths:
        return set()
    places = {(folder, path): _places(tree, folder, path) for folder, path in paths}
    ignored = tree.ignored(set().union(*places.values()))
    # A package's own ignore file may name a file whose folder the memory leaves out.
    ignored_names = {
        line.strip().strip("/")
        for file in tree.files_named(".gitignore")
        for line in (tree.text_of(file) or "").splitlines()
    }
    return {
        (folder, path)
        for (folder, path), candidates in places.items()
        if candidates & ignored
        or path.rstrip("/") in ignored_names
        or any(map(tree.is_unseen, candidates))
        or (tree.has_unseen_folders and "/" not in path)
    }


def _places(tree: ProjectTree, folder: Path, path: str) -> set[Path]:
    places = {base / path for base in (tree.root, folder) if base.is_relative_to(tree.root)}
    first, _, rest = path.partition("/")
    if rest and not os.path.isdir(tree.root / first):
        places |= {tree.root / known / rest for known in islice(tree.folders_named(first), 3)}
    return places


def _absent_symbols(tree: ProjectTree, symbols: Collection[str]) -> set[str]:
    """Return those of `symbols` that nothing but memory files names."""
    if not symbols or not tree.is_complete:
        return set()
    absent = {symbol.encode() for symbol in symbols}
    try:
        for text in chain(_texts(tree), _ignored_code(tree)):
            absent.difference_update(text.translate(_SIGNS_AS_SPACES).split())
            if not absent:
                break
    except OSError:  # The file that we cannot read may be the one that names them.
        return set()
    return {symbol.decode() for symbol in absent}


def _texts(tree: ProjectTree) -> Iterator[bytes]:
    project = tree.project
    ours = memory_names(project)
    for path in tree.files:
        name = path.rpartition("/")[2]
        if name in ours or path in project.snapshots:
            continue
        place = f"{tree.root}/{path}"
        try:
            status = os.lstat(place)
        except (FileNotFoundError, NotADirectoryError):
            continue
        yield os.fsencode(path)
        if stat.S_ISREG(status.st_mode) and status.st_size:
            yield from _chunks(place)


def _ignored_code(tree: ProjectTree) -> Iterator[bytes]:
    """Yield generated code and installed libraries, of which we read only so much."""
    listed, left = {os.path.normpath(f"{tree.root}/{path}") for path in tree.files}, _IGNORED_BYTES
    for folder, folders, files in os.walk(tree.root):
        if "node_modules" not in folder:
            folders[:] = [name for name in folders if name not in _NOT_EVIDENCE]
        for place in (f"{folder}{os.sep}{name}" for name in files if name.endswith(_CODE)):
            if place not in listed and os.path.isfile(place):
                with suppress(OSError):
                    for chunk in _chunks(place):
                        yield chunk
                        if (left := left - len(chunk)) < 0:
                            return


def _chunks(place: str) -> Iterator[bytes]:
    with open(place, "rb") as file:
        if b"\0" in file.peek():
            return
        while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
            yield _GENERATED.sub(b" ", chunk)
