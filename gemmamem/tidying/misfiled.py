"""Finds the global memories that are about one project."""

import re
from collections.abc import Sequence

from gemmamem.disk.git import main_worktree
from gemmamem.language.word_lists import word_list
from gemmamem.tidying.manifests import Manifests
from gemmamem.tidying.project_tree import ProjectTree
from gemmamem.tidying.stale.mentions import source_paths

_GENERAL = re.compile(
    r"\b(?:(?:all|every|any|each|other|new) (?:of )?(?:my )?(?:\w+ )?(?:projects?|repo\w*)"
    r"|everywhere|e\.g|for example|such as)\b",
    re.IGNORECASE,
)

_SOURCE = re.compile(r"[\w-]+\.(?:py|tsx?|jsx?|go|rs|rb|php|java|kt|swift|cs|cpp|c|sh|sql|vue)")
_KIND = r"(?:project|repo|repository|codebase|monorepo|app|service|package)"
_WORK = r"(?:releases?|database|builds?|ci|deploy\w*|backend|frontend|migrations|branch|commits)"


def project_references(tree: ProjectTree, texts: Sequence[str]) -> list[str | None]:
    """Return for each text the project's name, path or package that it names, or None."""
    if not tree.project.scannable:
        return [None for _ in texts]
    name, manifests = main_worktree(tree.root).name, Manifests(tree)
    return [
        None if _GENERAL.search(text) else _project_reference(tree, manifests, name, text)
        for text in texts
    ]


def without_name(text: str, name: str) -> str:
    """Return `text` less each mention of the project, which tells none of its facts apart."""
    if not _may_name(text, name):
        return text
    return re.sub(_whole_name(name), "", text, flags=re.IGNORECASE | re.ASCII)


def _project_reference(tree: ProjectTree, manifests: Manifests, name: str, text: str) -> str | None:
    if _names_project(text, name) or re.search(_whole_path(str(tree.root)), text):
        return name
    for path in source_paths(text, tree.has_folder):
        if _is_distinctive_path(path.name) and tree.has(path.name):
            return path.name
    for package in manifests.package_names:
        # People leave the scope or the host out of `@acme/shop` and `example.com/acme/shop`.
        if _names_project(text, package) or _stands_as_name(text, package.rpartition("/")[2]):
            return package
    return None


def _whole_path(path: str) -> str:
    return rf"{re.escape(path)}(?![\w-])"


def _is_distinctive(name: str) -> bool:
    words = re.findall(r"[^\W_]+", name.lower())
    generic = word_list("code-names", "generic")
    return len(name) > 2 and not all(word in generic or word.isdigit() for word in words)


def _is_distinctive_path(path: str) -> bool:
    *folders, last = path.split("/")
    if path.startswith("."):  # Tools choose these names.
        return False
    if any(map(_is_distinctive, folders)):
        return True
    may_be_own = _SOURCE.fullmatch(last) or (folders and last.count(".") < 2)
    return bool(may_be_own) and _is_distinctive(last.partition(".")[0])


def _names_project(text: str, name: str) -> bool:
    """Tell whether `text` names the project.

    A name of one word may be in the dictionary too, so it must stand as a name does.
    """
    if re.search(r"[-_/\d]", name):
        return without_name(text, name) != text
    return _stands_as_name(text, name)


def _stands_as_name(text: str, name: str) -> bool:
    """Tell whether the sentence treats `name` as that of a project, as in "In shop, …"."""
    if not _may_name(text, name):
        return False
    word = _whole_name(name)
    as_a_name = (
        rf"`{word}`|\b(?:the|our|my|in|for) {word} {_KIND}\b|\b{_KIND}:? [\"']?{word}"
        rf"|\b(?:{_WORK} (?:of|for|in)|deploy(?:s|ing)?) {word}"
        rf"|(?:^|[.;] )(?:(?:in|for|on) {word}(?:,| we\b| use\b| run\b| always\b| never\b)"
        rf"|{word}(?::|'s| (?:uses|runs|deploys|needs|stores|requires|has|targets|is (?:built"
        r"|deployed|written|hosted))\b))"
    )
    return bool(re.search(as_a_name, text, re.IGNORECASE))


def _may_name(text: str, name: str) -> bool:
    return name.lower() in text.lower() and _is_distinctive(name)


def _whole_name(name: str) -> str:
    return rf"(?<![\w/@.-]){re.escape(name)}(?![\w-]|\.\w)"
