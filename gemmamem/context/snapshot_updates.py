"""Brings a project's snapshots in the working tree up to date after a command has changed it."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from gemmamem.context import snapshots
from gemmamem.context.shared_files import SharedFiles
from gemmamem.context.typed_lines import TypedLines
from gemmamem.disk.git_index import GitIndex
from gemmamem.errors import FileError, GemmamemError
from gemmamem.places.project import Project
from gemmamem.text.generated import block_text


def update(
    project: Project, concerned: Collection[Path], earlier: Mapping[Path, str]
) -> Iterator[tuple[Path, str]]:
    """Write each snapshot. Yield those that had to be left as they were, each with the reason.

    Snapshots may hold text of the `concerned` files. `earlier` has the old text of each file that
    was written.
    """
    try:
        if SharedFiles(project).ignores_all(concerned):
            return
        with snapshots.open_index(project) as index:
            for path in snapshots.locations(project):
                typed = TypedLines(project, path, index)
                try:
                    _update(project, path, index, typed, earlier)
                except (GemmamemError, OSError) as error:
                    typed.note_lines_from(list(earlier.values()))
                    yield path, _reason(error)
    except (GemmamemError, OSError) as error:
        yield from ((project.root / name, _reason(error)) for name in project.snapshots)


def _update(
    project: Project,
    path: Path,
    index: GitIndex | None,
    typed: TypedLines,
    earlier: Mapping[Path, str],
) -> None:
    name, staged = project.show(path), None
    if index and not index.is_unmerged(index.name_of(path)):
        staged = index.read(index.name_of(path))
    if staged is not None and not path.exists():
        project.warn(f"{name} was not updated: it is not in the working tree.")
        return

    def edit(text: str) -> str:
        # Reading the sources under the lock keeps a slow command from undoing a later one.
        content = snapshots.build_tracked(project, index, block_text(text, name) or "", earlier)
        new = snapshots.with_content(text, content, name, (staged or b"").decode(errors="replace"))
        if lines := typed.dropped(text, new, list(earlier.values())):
            cause = "was typed into the generated part. Move it out, or to a GEMINI.md."
            raise FileError(name, cause, lines[0].number + 1)
        return new

    snapshots.rewrite(project, path, edit, typed)


def _reason(error: GemmamemError | OSError) -> str:
    said = FileError.of(error) if isinstance(error, OSError) else error
    return f"{said} Once that is settled, run `gemmamem snapshot`."
