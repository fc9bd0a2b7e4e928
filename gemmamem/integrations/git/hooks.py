"""Does the work of each git hook. None of them amends a commit or moves a ref."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gemmamem.context import live
from gemmamem.context.live_documents import document_path, existing
from gemmamem.context.load import Part, with_imports
from gemmamem.context.snapshots import writer
from gemmamem.disk import writing
from gemmamem.disk.git import git_path, literal
from gemmamem.disk.git_index import GitIndex, opened
from gemmamem.disk.paths import is_inside, real
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, GemmamemError, RefusedError, SettingsError, StaleError
from gemmamem.integrations.marked_lines import MarkedLines
from gemmamem.markdown.generated import block_text
from gemmamem.markdown.redaction import secrets_in
from gemmamem.model.reports import Snapshot
from gemmamem.project import repair
from gemmamem.project.discovery import memory_names
from gemmamem.project.files import archive_name
from gemmamem.project.project import Project

Tell = Callable[[str], None]


def pre_commit(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    """Refuse a commit that leaks, stage the rebuilt snapshots, and refresh the live document."""
    with _open_index(project) as index:
        _refuse_leaks(project, index, _live_documents(project))
        if names := _changed_names(project, _stage_snapshots(project, index)):
            tell(f"gemmamem: updated and staged {names}.")
    after_checkout(project, arguments, tell)


def pre_commit_framework(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    """Rewrite stale snapshots and fail, as a formatter does under the pre-commit framework.

    Staging here can lose the user's unstaged edits.
    """
    after_checkout(project, arguments, tell)
    with _open_index(project) as index:
        _refuse_leaks(project, index, _live_documents(project))
        if project.snapshots:
            content = _checked_build(project, index).content
            writer.write(project, content, index)
            if names := ", ".join(map(project.show, writer.stale(project, content, index))):
                raise StaleError(f"Updated {names}. `git add` it and commit again.")


def pre_merge_commit(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    """Stop the merge if a snapshot had to change, since git ignores what this hook stages."""
    with _open_index(project) as index:
        if names := _changed_names(project, _stage_snapshots(project, index)):
            raise StaleError(
                f"gemmamem rebuilt and staged {names} from the merged memory files. "
                "Finish with `git merge --continue`."
            )


def post_commit(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    """Stage the block that each snapshot was committed with.

    `git commit PATH` works on a copy of the index, so the real one lacks the new block.
    """
    if project.snapshots:
        with _open_index(project) as index:
            for path in writer.locations(project):
                name = index.name_of(path)
                for committed in index.committed(name)[:1]:
                    if (block := block_text(committed.decode(errors="replace"), name)) is not None:
                        writer.stage_block(project, index, path, block)


def post_rewrite(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    """After a rebase, rebuild the snapshots and refresh the live document."""
    if "rebase" in arguments:
        try:
            if project.snapshots:
                _after_rebase(project, tell)
        finally:
            after_checkout(project, arguments, tell)


def _after_rebase(project: Project, tell: Tell) -> None:
    with _open_index(project) as index:
        stashes = (git_path(index.top, f"rebase-{way}/autostash") for way in ("merge", "apply"))
        # Git is about to apply the user's stashed edits, and a changed file would stop that.
        if any(stash.exists() for stash in stashes):
            if stale := writer.stale(project, writer.build(project, index).content, index):
                tell(f"gemmamem: {' '.join(stale.values())} Your next commit rebuilds it.")
            return
        written = writer.write(project, _checked_build(project, index).content, index)
        if names := _changed_names(project, written):
            tell(f"gemmamem: rebuilt {names} in the working tree after the rebase. Commit it.")


def after_checkout(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    """Refresh the live documents. A failure is only a warning."""
    try:
        _update_attributes(project)
        paths = [document_path(project), *existing(project)]
        live.write(project, list(dict.fromkeys(paths)))
        repair.remove_temporary_files(project)
    except GemmamemError as error:
        project.warn(f"The live document was not updated: {error}")


HOOKS = {
    "pre-commit": pre_commit,
    "pre-commit-framework": pre_commit_framework,
    "pre-merge-commit": pre_merge_commit,
    "post-commit": post_commit,
    "post-checkout": after_checkout,
    "post-merge": after_checkout,
    "post-rewrite": post_rewrite,
}


@contextmanager
def _open_index(project: Project) -> Iterator[GitIndex]:
    if not project.repository:
        raise RefusedError(f"{project.folder} is not in a git repository.")
    with opened(project.repository) as index:
        yield index


def _stage_snapshots(project: Project, index: GitIndex) -> list[Snapshot]:
    return writer.stage(project, _checked_build(project, index), index) if project.snapshots else []


def _checked_build(project: Project, index: GitIndex) -> writer.Built:
    """Build from the index, unless that would add a credential or drop a committed line."""
    built = writer.build(project, index)
    _refuse_imported_secrets(project, index, built.parts)
    writer.refuse_dropping(project, built.content, index)
    return built


def _live_documents(project: Project) -> list[Path]:
    try:
        return existing(project)
    except (SettingsError, FileError):  # The refresh that follows warns of it.
        return []


def _changed_names(project: Project, written: list[Snapshot]) -> str:
    return ", ".join(project.show(snapshot.path) for snapshot in written if snapshot.changed)


def _update_attributes(project: Project) -> None:
    """Hand a snapshot that was set up after `install git` to the merge driver too."""
    if project.repository and (project.snapshots or len(project.names) > 1):
        path, lines = git_path(project.repository, "info/attributes"), merge_attributes(project)
        text = read_text(path) or ""
        is_installed = lines.remove(text) != text
        if is_installed and lines.add(text) != text:
            writing.rewrite(path, lines.add, path)


def merge_attributes(project: Project, new_snapshots: tuple[str, ...] = ()) -> MarkedLines:
    """Return the lines of git's `attributes` that hand our files to the merge driver."""
    assert project.repository
    patterns = [literal(name) for name in (*project.names, *map(archive_name, project.names))]
    for name in (*project.snapshots, *new_snapshots):
        path = writer.location(project, name).relative_to(project.repository)
        patterns.append("/" + literal(path.as_posix()))
    lines = [f"{_quoted(pattern)} merge=gemmamem\n" for pattern in dict.fromkeys(patterns)]
    return MarkedLines("#", "".join(lines))


def _quoted(pattern: str) -> str:
    return json.dumps(pattern, ensure_ascii=False) if re.search(r'[\s"]', pattern) else pattern


def _refuse_leaks(project: Project, index: GitIndex, live_documents: Sequence[Path]) -> None:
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
    found = [(name, secret) for name in files for secret in secrets_in(_decoded(index.read(name)))]
    if not found:
        return
    before = "\n".join(_decoded(version) for name in files for version in index.committed(name))
    lines = [
        f"{name}:{secret.line} adds what looks like {secret.kind}."
        for name, secret in found
        if secret.value not in before
    ]
    if lines:
        advice = "Remove it. If it is no secret, add the word `allowed` to the memory's stamp."
        raise RefusedError("\n".join([*lines, advice]))


def _decoded(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")


def _refuse_imported_secrets(project: Project, index: GitIndex, parts: Sequence[Part]) -> None:
    """Raise if the commit adds a credential to a file that a memory file imports."""
    for loaded in with_imports(parts)[len(parts) :]:
        name = loaded.document.name
        for secret in loaded.secrets:
            versions = index.committed(index.name_of(project.root / name))
            if not any(secret.value in _decoded(old).replace("\r\n", "\n") for old in versions):
                raise RefusedError(
                    f"{name}:{secret.line}, which a memory file imports, adds what looks like "
                    f"{secret.kind}. Remove it."
                )
