"""Snapshots: tracked documents for teammates' agents, the same on every machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gemmamem.context.budget import fit
from gemmamem.context.parts import Loader, Part, with_imports
from gemmamem.context.render import split_parts
from gemmamem.context.shared_files import SharedFiles, StagedFiles
from gemmamem.context.typed_lines import TypedLineSaver
from gemmamem.disk import git, writing
from gemmamem.disk.git_index import GitIndex, opened
from gemmamem.disk.paths import confined, identity, is_inside
from gemmamem.disk.reading import decode, read_text
from gemmamem.errors import RefusedError, SettingsError, StaleError
from gemmamem.model import Snapshot
from gemmamem.places import discovery
from gemmamem.places.gemini_settings import DEFAULT_NAME
from gemmamem.places.project import Project, marked
from gemmamem.places.settings import PROJECT_FILE
from gemmamem.text.generated import block_text, quoted, with_block

CODEX_LIMIT = 32 * 1024


def run(project: Project, *, check: bool = False, staged: bool = False) -> list[Snapshot]:
    if not project.snapshots:
        raise SettingsError(
            f'No snapshot is set up. Put snapshots = ["AGENTS.md"] in {PROJECT_FILE}.',
            remedy="set-up-snapshot",
        )
    if staged and not project.repository:
        raise RefusedError("Nothing is staged outside a git repository.")
    with _index(project) as index:
        parts = load_parts(project, index if staged else None)
        if index and not staged:
            _warn_of_untracked(project, parts, index)
        content = fit(parts, project.root).text
        if check:
            return _verify(project, content, index if staged else None)
        return write(project, content, index, stage=staged)


@contextmanager
def _index(project: Project) -> Iterator[GitIndex | None]:
    if project.repository:
        with opened(project.repository) as index:
            yield index
    else:
        yield None


def location(project: Project, name: str) -> Path:
    """Return the real path of the snapshot that the settings call `name`, or refuse it."""
    path = Path(os.path.normpath(project.root / name))
    if not is_inside(path, project.root) or path.suffix.lower() not in (".md", ".mdc", ".markdown"):
        raise RefusedError(f"A snapshot must be a Markdown file in the project; {name} is not.")
    target = confined(path, project.root, name)
    lowered = target.name.lower()  # A teammate's Windows or macOS ignores the case of names.
    if target.suffix.lower() != path.suffix.lower() or lowered.endswith(".archive.md"):
        raise RefusedError(f"The snapshot {name} would overwrite {project.show(target)}.")
    if marked(project.way_down(target.parent)[1:], [".git"]):
        raise RefusedError(f"The snapshot {name} lies in another repository.")
    own = [source.path for source in discovery.global_sources(project)]
    _refuse_twins(
        project, path, [path.with_name(DEFAULT_NAME), target.with_name(DEFAULT_NAME), *own]
    )
    if lowered == DEFAULT_NAME.lower():
        raise RefusedError(f"The snapshot {name} is {DEFAULT_NAME} wherever case is ignored.")
    return target


def _refuse_twins(project: Project, snapshot: Path, memory_files: list[Path]) -> None:
    key = identity(snapshot)
    if twin := next((path for path in memory_files if identity(path) == key), None):
        raise RefusedError(
            f"The snapshot {project.show(snapshot)} is the same file as {project.show(twin)}, so "
            "it would be generated from itself. Remove the link, or choose another path."
        )


def locations(project: Project) -> list[Path]:
    return list(dict.fromkeys(location(project, name) for name in project.snapshots))


def build(project: Project, index: GitIndex | None) -> str:
    """Return the generated text, from the index if one is given."""
    return fit(load_parts(project, index), project.root).text


def load_parts(project: Project, index: GitIndex | None) -> list[Part]:
    files = StagedFiles(project, index) if index else SharedFiles(project)
    names = files.names()
    paths = files.memory_files(names)
    spelled = [project.root / name for name in project.snapshots]
    for snapshot in spelled:
        _refuse_twins(project, snapshot, [path for path in paths if path.name == DEFAULT_NAME])
    sources = discovery.project_sources(project, paths, names)
    parts = Loader(project, files, strict=True).load(sources, [*spelled, *locations(project)])
    for snapshot in spelled:
        if snapshot.name in project.names or snapshot in files.skipped:
            project.warn(
                f"Gemini CLI reads {project.show(snapshot)} too, by an import or by "
                "context.fileName, so it reads the same text twice."
            )
    return parts


def _warn_of_untracked(project: Project, parts: list[Part], index: GitIndex) -> None:
    if not any(index.resolve(index.name_of(path)) for path in locations(project)):
        return  # Before a snapshot's first `git add`, its sources are new too.
    for loaded in with_imports(parts):
        if not index.resolve(index.name_of(project.root / loaded.document.name)):
            project.warn(
                f"{loaded.document.name} counts here, but git does not track it, so the pre-commit "
                "hook leaves it out. `git add` it, or have git ignore it."
            )


def stale(project: Project, content: str, index: GitIndex | None) -> dict[Path, str]:
    """Return a sentence for each snapshot whose block is not `content`."""
    complaints = {}
    for path in locations(project):
        name = project.show(path)
        text = _staged(index, path) if index else read_text(path, name) or ""
        if with_block(text, content, name) != text:
            complaints[path] = f"{name} is stale{_cause(project, path, text, content)}."
    return complaints


def _cause(project: Project, path: Path, text: str, content: str) -> str:
    """Only the machine that wrote a block knows for sure which side has changed since."""
    block = block_text(text, project.show(path))
    old, new = split_parts(block or ""), split_parts(content)
    differing = [key.path for key in sorted({*old, *new}) if old.get(key) != new.get(key)]
    if block is None:
        return ": it has no generated part yet"
    with _index(project) as index:
        saver = TypedLineSaver(project, path, index)
        if differing and saver.wrote(block):
            return f": {', '.join(differing[:5])} changed"
        if not differing or saver.wrote(quoted(content)) or saver.is_committed(quoted(content)):
            return ": its generated part was edited by hand"
    return f": either {', '.join(differing[:5])} changed, or its generated part was edited by hand"


def _verify(project: Project, content: str, index: GitIndex | None) -> list[Snapshot]:
    if complaints := stale(project, content, index):
        said = " ".join(complaints.values())
        raise StaleError(said, remedy="snapshot-staged" if index else "snapshot")
    return [Snapshot(path=path, changed=False) for path in locations(project)]


def write(project: Project, content: str, index: GitIndex | None, *, stage: bool) -> list[Snapshot]:
    """Write the block to the working tree and, with `stage`, that block alone to the index.

    With `stage`, a snapshot counts as changed if the index changed.
    """
    return [_write(project, path, content, index, stage) for path in locations(project)]


def _write(
    project: Project, path: Path, content: str, index: GitIndex | None, stage: bool
) -> Snapshot:
    name = project.show(path)
    staged = _staged(index, path) if index and stage else ""
    saver = TypedLineSaver(project, path, index)

    def edit(text: str) -> str:
        # A sparse checkout has the file, with the user's text, in the index alone.
        new = with_block(text if path.exists() else staged, content, name)
        saver.save_typed([text, staged], new)
        if new != text and len(new.encode()) > CODEX_LIMIT:
            project.warn(f"{name} is larger than 32 KiB, where Codex cuts it off.")
        return new

    changed = writing.rewrite(path, edit, name)
    if changed or stage or not saver.wrote(quoted(content)):
        saver.note_generated(quoted(content))
    if index and stage:
        changed = stage_block(project, index, path, content)
    return Snapshot(path=path, changed=changed)


def stage_block(project: Project, index: GitIndex, path: Path, content: str) -> bool:
    old = _staged(index, path)
    new = with_block(old, content, project.show(path))
    if not old and git.ignored(index.top, [path]):
        project.warn(f"{project.show(path)} is not staged, because git ignores it.")
        return False
    if new != old:
        index.stage(index.name_of(path), new.encode(), as_on_disk=read_text(path) == new)
    return new != old


def _staged(index: GitIndex, path: Path) -> str:
    return decode(index.read(index.name_of(path)) or b"", index.name_of(path))
