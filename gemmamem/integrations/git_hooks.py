"""What runs inside git's hooks. None of it amends a commit or moves a ref."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gemmamem.checks.staged import refuse_imported_secrets, refuse_leaks
from gemmamem.context import live, live_updates, snapshots
from gemmamem.disk import writing
from gemmamem.disk.git import git_path
from gemmamem.disk.git_index import GitIndex, opened
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, GemmamemError, RefusedError, SettingsError, StaleError
from gemmamem.model import Snapshot
from gemmamem.places.project import Project
from gemmamem.text.generated import block_text

Tell = Callable[[str], None]


def pre_commit(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    with _index(project) as index:
        refuse_leaks(project, index, _live_documents(project))
        if names := _names(project, _stage(project, index)):
            tell(f"gemmamem: updated and staged {names}.")
    after_checkout(project, arguments, tell)


def pre_commit_framework(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    """Rewrite and fail, as a formatter does: staging here can lose the user's unstaged edits."""
    after_checkout(project, arguments, tell)
    with _index(project) as index:
        refuse_leaks(project, index, _live_documents(project))
        if project.snapshots:
            content = _checked(project, index).content
            snapshots.write(project, content, index)
            if names := ", ".join(map(project.show, snapshots.stale(project, content, index))):
                raise StaleError(f"Updated {names}. `git add` it and commit again.")


def pre_merge_commit(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    """Git ignores what this hook stages, so stop the merge if a snapshot had to change."""
    with _index(project) as index:
        if names := _names(project, _stage(project, index)):
            raise StaleError(
                f"gemmamem rebuilt and staged {names} from the merged memory files. "
                "Finish with `git merge --continue`."
            )


def post_commit(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    """`git commit PATH` works on a copy of the index, so the real one lacks the new block."""
    if project.snapshots:
        with _index(project) as index:
            for path in snapshots.locations(project):
                name = index.name_of(path)
                for committed in index.committed(name)[:1]:
                    if (block := block_text(committed.decode(errors="replace"), name)) is not None:
                        snapshots.stage_block(project, index, path, block)


def post_rewrite(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    if "rebase" in arguments:
        try:
            if project.snapshots:
                _after_rebase(project, tell)
        finally:
            after_checkout(project, arguments, tell)


def _after_rebase(project: Project, tell: Tell) -> None:
    with _index(project) as index:
        stashes = (git_path(index.top, f"rebase-{way}/autostash") for way in ("merge", "apply"))
        # Git is about to apply the user's stashed edits, and a changed file would stop that.
        if any(stash.exists() for stash in stashes):
            if stale := snapshots.stale(project, snapshots.build(project, index).content, index):
                tell(f"gemmamem: {' '.join(stale.values())} Your next commit rebuilds it.")
            return
        written = snapshots.write(project, _checked(project, index).content, index)
        if names := _names(project, written):
            tell(f"gemmamem: rebuilt {names} in the working tree after the rebase. Commit it.")


def after_checkout(project: Project, arguments: Sequence[str], tell: Tell) -> None:
    try:
        _follow_settings(project)
        paths = [live.document_path(project), *live_updates.documents(project)]
        live.refresh(project, list(dict.fromkeys(paths)))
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
def _index(project: Project) -> Iterator[GitIndex]:
    if not project.repository:
        raise RefusedError(f"{project.folder} is not in a git repository.")
    with opened(project.repository) as index:
        yield index


def _stage(project: Project, index: GitIndex) -> list[Snapshot]:
    return snapshots.stage(project, _checked(project, index), index) if project.snapshots else []


def _checked(project: Project, index: GitIndex) -> snapshots.Built:
    """Build from the index, unless that would add a credential or drop a committed line."""
    built = snapshots.build(project, index)
    refuse_imported_secrets(project, index, built.parts)
    snapshots.refuse_dropping(project, built.content, index)
    return built


def _live_documents(project: Project) -> list[Path]:
    try:
        return live_updates.documents(project)
    except (SettingsError, FileError):  # The refresh that follows warns of it.
        return []


def _names(project: Project, written: list[Snapshot]) -> str:
    return ", ".join(project.show(snapshot.path) for snapshot in written if snapshot.changed)


def _follow_settings(project: Project) -> None:
    """Hand a snapshot that was set up after `install git` to the merge driver too."""
    if project.repository and (project.snapshots or len(project.names) > 1):
        from gemmamem.integrations.git import attributes

        path, lines = git_path(project.repository, "info/attributes"), attributes(project)
        text = read_text(path) or ""
        if lines.remove(text) != text != lines.add(text):
            writing.rewrite(path, lines.add, path)
