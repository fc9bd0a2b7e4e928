"""Stops a commit that would publish something private."""

from collections.abc import Sequence
from pathlib import Path

from gemmamem.context.parts import Part, with_imports
from gemmamem.disk.git_index import GitIndex
from gemmamem.disk.paths import is_inside, real
from gemmamem.errors import RefusedError
from gemmamem.places.discovery import memory_names
from gemmamem.places.project import Project
from gemmamem.text.secrets import secrets_in


def refuse_leaks(project: Project, index: GitIndex, live_documents: Sequence[Path]) -> None:
    """Raise if the commit adds a credential to a memory file, or holds a live document."""
    changed = index.changed()
    for path in map(real, live_documents):
        name = index.name_of(path)
        if is_inside(path, index.top) and name in changed and index.resolve(name):
            raise RefusedError(
                f"{name} is the live document, with your global and private memories. "
                f"Unstage it (`git rm --cached`), and add it to .gitignore."
            )
    names = set(memory_names(project))
    linked = {index.resolve(name) for name in index.named(names)}
    files = [name for name in changed if name.rpartition("/")[2] in names or name in linked]
    found = [(name, secret) for name in files for secret in secrets_in(_text(index.read(name)))]
    if not found:
        return
    before = "\n".join(_text(version) for name in files for version in index.committed(name))
    lines = [
        f"{n}:{s.line} adds what looks like {s.kind}." for n, s in found if s.value not in before
    ]
    if lines:
        advice = "Remove it. If it is no secret, add the word `allowed` to the memory's stamp."
        raise RefusedError("\n".join([*lines, advice]))


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")


def refuse_imported_secrets(project: Project, index: GitIndex, parts: Sequence[Part]) -> None:
    """Raise if the commit adds a credential to a file that a memory file imports."""
    for loaded in with_imports(parts)[len(parts) :]:
        name = loaded.document.name
        for secret in loaded.secrets:
            versions = index.committed(index.name_of(project.root / name))
            if not any(secret.value in _text(old).replace("\r\n", "\n") for old in versions):
                raise RefusedError(
                    f"{name}:{secret.line}, which a memory file imports, adds what looks like "
                    f"{secret.kind}. Remove it."
                )
