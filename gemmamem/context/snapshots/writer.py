"""Builds, checks, writes and stages snapshots, and updates them after a change of memories."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gemmamem import limits
from gemmamem.context.load import Loader, Part, with_imports
from gemmamem.context.render import fit, snapshot_section, split_parts
from gemmamem.context.snapshots.shared_files import SharedFiles, StagedFiles, TrackedFiles
from gemmamem.context.snapshots.typed_lines import TypedLines
from gemmamem.disk import git, writing
from gemmamem.disk.git_index import GitIndex, opened
from gemmamem.disk.paths import confined, identity, is_inside
from gemmamem.disk.reading import decode, read_bytes, read_text
from gemmamem.errors import FileError, GemmamemError, RefusedError, SettingsError, StaleError
from gemmamem.markdown.equivalence import same_but_for_layout
from gemmamem.markdown.generated import block_text, protected, quoted, unprotected, with_block
from gemmamem.markdown.stamps import without_last_day_notes
from gemmamem.model.reports import Snapshot
from gemmamem.project import discovery
from gemmamem.project.gemini_settings import DEFAULT_NAME
from gemmamem.project.project import Project
from gemmamem.project.settings import PROJECT_FILE


class Built(NamedTuple):
    parts: list[Part]
    content: str  # The generated text.


def run(project: Project, *, check: bool = False, staged: bool = False) -> list[Snapshot]:
    """Write, stage or check the project's snapshots, as the `snapshot` command does."""
    if not project.snapshots:
        raise SettingsError(
            f'No snapshot is set up. Put snapshots = ["AGENTS.md"] in {PROJECT_FILE}.',
            remedy="set-up-snapshot",
        )
    if staged and not project.repository:
        raise RefusedError("Nothing is staged outside a git repository.")
    with _open_index(project) as index:
        built = build(project, index if staged else None)
        if index and not staged:
            _warn_of_untracked(project, built.parts, index)
        if check:
            return _verify(project, built.content, index if staged else None)
        if index and staged:
            return stage(project, built, index)
        return write(project, built.content, index)


def location(project: Project, name: str) -> Path:
    """Return the real path of the snapshot that the settings call `name`, or refuse it."""
    path = Path(os.path.normpath(project.root / name))
    if not is_inside(path, project.root) or path.suffix.lower() not in (".md", ".mdc", ".markdown"):
        raise RefusedError(f"A snapshot must be a Markdown file in the project; {name} is not.")
    target = confined(path, project.root, name)
    lowered = target.name.lower()  # A teammate's Windows or macOS ignores the case of names.
    if target.suffix.lower() != path.suffix.lower() or lowered.endswith(".archive.md"):
        raise RefusedError(f"The snapshot {name} would overwrite {project.show(target)}.")
    if project.in_nested_repository(target.parent):
        raise RefusedError(f"The snapshot {name} lies in another repository.")
    own = [source.path for source in discovery.global_sources(project)]
    _refuse_same_file(
        project, path, [path.with_name(DEFAULT_NAME), target.with_name(DEFAULT_NAME), *own]
    )
    if lowered == DEFAULT_NAME.lower():
        raise RefusedError(f"The snapshot {name} is {DEFAULT_NAME} wherever case is ignored.")
    return target


def locations(project: Project) -> list[Path]:
    return list(dict.fromkeys(location(project, name) for name in project.snapshots))


def build(project: Project, index: GitIndex | None) -> Built:
    """Merge the sources, from the index if one is given."""
    files = StagedFiles(project, index) if index else SharedFiles(project)
    built = _build(project, files)
    for snapshot in (project.root / name for name in project.snapshots):
        if snapshot.name in project.names or snapshot in files.skipped:
            project.warn(
                f"Gemini CLI reads {project.show(snapshot)} too, by an import or by "
                "context.fileName, so it reads the same text twice."
            )
    return built


def stale(project: Project, content: str, index: GitIndex | None) -> dict[Path, str]:
    """Return a sentence for each snapshot whose block does not say what `content` does."""
    complaints = {}
    for path in locations(project):
        name = project.show(path)
        text = _staged_text(index, path) if index else read_text(path, name) or ""
        if _with_content(text, content, name) != text:
            complaints[path] = f"{name} is stale{_cause(project, path, text, content)}."
    return complaints


def write(project: Project, content: str, index: GitIndex | None) -> list[Snapshot]:
    """Write the block to the working tree, and save the typed lines that it replaces."""
    return [_write(project, path, content, index) for path in locations(project)]


def stage(project: Project, built: Built, index: GitIndex) -> list[Snapshot]:
    """Write the block that was `built` from the index to it, and bring the working tree along.

    A snapshot counts as changed if the index changed.
    """
    return [_stage(project, path, built, index) for path in locations(project)]


def stage_block(project: Project, index: GitIndex, path: Path, block: str) -> None:
    _stage_text(
        project, index, path, with_block(_staged_text(index, path), block, project.show(path))
    )


def refuse_dropping(project: Project, content: str, index: GitIndex) -> None:
    """Raise if `content` would replace a line that someone committed inside a staged block."""
    for path in locations(project):
        name, staged = project.show(path), _staged_text(index, path)
        typed = TypedLines(project, path, index)
        if lines := typed.committed(typed.dropped(staged, _with_content(staged, content, name))):
            shown = "".join(f"{name}:{line.number + 1}: {line.text}\n" for line in lines[:10])
            raise RefusedError(
                f"Someone committed text inside the generated part of {name}, and rebuilding it "
                f"would drop that:\n{shown}To keep it, put it in a GEMINI.md, or outside the "
                f"generated part. Either way, then run `gemmamem snapshot`, and `git add` {name} "
                "with what you changed."
            )


def update(
    project: Project, concerned: Collection[Path], old_texts: Mapping[Path, str]
) -> Iterator[tuple[Path, str]]:
    """Write each snapshot. Yield those that had to be left as they were, each with the reason.

    Snapshots may hold text of the `concerned` files. `old_texts` has the former text of each file
    that was written.
    """
    try:
        if SharedFiles(project).ignores_all(concerned):
            return
        with _open_index(project) as index:
            for path in locations(project):
                typed = TypedLines(project, path, index)
                try:
                    _update(project, path, index, typed, old_texts)
                except (GemmamemError, OSError) as error:
                    typed.note_lines_from(list(old_texts.values()))
                    yield path, _reason(error)
    except (GemmamemError, OSError) as error:
        yield from ((project.root / name, _reason(error)) for name in project.snapshots)


@contextmanager
def _open_index(project: Project) -> Iterator[GitIndex | None]:
    if project.repository:
        with opened(project.repository) as index:
            yield index
    else:
        yield None


def _refuse_same_file(project: Project, snapshot: Path, memory_files: list[Path]) -> None:
    """Raise if the snapshot is another name for one of the memory files."""
    key = identity(snapshot)
    if same := next((path for path in memory_files if identity(path) == key), None):
        raise RefusedError(
            f"The snapshot {project.show(snapshot)} is the same file as {project.show(same)}, so "
            "it would be generated from itself. Remove the link, or choose another path."
        )


def _build(project: Project, files: SharedFiles) -> Built:
    names = files.names()
    paths = files.memory_files(names)
    spelled = [project.root / name for name in project.snapshots]
    for snapshot in spelled:
        _refuse_same_file(project, snapshot, [path for path in paths if path.name == DEFAULT_NAME])
    sources = discovery.project_sources(project, paths, names)
    parts = Loader(project, files, strict=True).load(sources, [*spelled, *locations(project)])
    return Built(parts, fit(parts, project.root, section=snapshot_section).text)


def _build_tracked(
    project: Project, index: GitIndex | None, block: str, changed: Collection[Path] = ()
) -> str:
    """Return the generated text of the working tree's tracked files and the `changed` ones.

    Another untracked file keeps its part of `block` for as long as that part stays the same, so
    none of its text is added. Outside a repository, every file counts that is not ignored.
    """
    if not index:
        return _build(project, SharedFiles(project)).content
    old = split_parts(unprotected(block))
    untracked = {
        key: path
        for key in old
        if is_inside(path := Path(os.path.normpath(project.root / key.path)), project.root)
        and not index.resolve(index.name_of(path))
        and path not in changed
    }
    while True:
        files = TrackedFiles(project, index, [*changed, *untracked.values()])
        content = _build(project, files).content
        new = split_parts(quoted(content)) if untracked else {}
        altered = [key for key in untracked if not same_but_for_layout(old[key], new.get(key, ""))]
        if not altered:
            return content
        for key in altered:
            del untracked[key]
            if key in new:
                project.warn(f"{key.path} has left the snapshot, since git does not track it.")


def _warn_of_untracked(project: Project, parts: list[Part], index: GitIndex) -> None:
    if not any(index.resolve(index.name_of(path)) for path in locations(project)):
        return  # Before a snapshot's first `git add`, its sources are new too.
    for loaded in with_imports(parts):
        if not index.resolve(index.name_of(project.root / loaded.document.name)):
            project.warn(
                f"{loaded.document.name} counts here, but git does not track it, so the pre-commit "
                "hook leaves it out. `git add` it, or have git ignore it."
            )


def _with_content(text: str, content: str, name: str, *others: str) -> str:
    """Return a snapshot's `text` with a block that says what `content` does.

    A block of `text`, or else of the `others`, that says so already stays as it is. Thus neither
    a formatter's layout nor an earlier release's is undone.
    """
    for block in (block_text(version, name) for version in (text, *others)):
        if block is not None and _has_content(block, content):
            return with_block(text, block, name)
    return with_block(text, protected(content), name)


def _has_content(block: str, content: str) -> bool:
    """Tell whether `block` has the same text as `content`, whatever its layout."""
    if unprotected(block) == block:  # Release 0.2.0 wrote it, and gave no last days.
        block, content = map(without_last_day_notes, (block, content))
    return same_but_for_layout(unprotected(block), quoted(content))


def _cause(project: Project, path: Path, text: str, content: str) -> str:
    """Return why the snapshot is stale, as the end of a sentence.

    Only the machine that wrote a block knows for sure which side has changed since.
    """
    block = block_text(text, project.show(path))
    if block is None:
        return ": it has no generated part yet"
    old, new = split_parts(unprotected(block)), split_parts(content)
    differing = [
        key.path
        for key in sorted({*old, *new})
        if not same_but_for_layout(old.get(key, ""), new.get(key, ""))
    ]
    with _open_index(project) as index:
        typed = TypedLines(project, path, index)
        if differing and typed.wrote(block):
            return f": {', '.join(differing[:5])} changed"
        if not differing or typed.wrote(content) or typed.is_committed(content):
            return ": its generated part was edited by hand"
    return f": either {', '.join(differing[:5])} changed, or its generated part was edited by hand"


def _verify(project: Project, content: str, index: GitIndex | None) -> list[Snapshot]:
    if complaints := stale(project, content, index):
        said = " ".join(complaints.values())
        raise StaleError(said, remedy="snapshot-staged" if index else "snapshot")
    return [Snapshot(path=path, changed=False) for path in locations(project)]


def _write(project: Project, path: Path, content: str, index: GitIndex | None) -> Snapshot:
    typed = TypedLines(project, path, index)

    def edit(text: str) -> str:
        new = _with_content(text, content, project.show(path))
        typed.save(typed.dropped(text, new))
        return new

    return Snapshot(path=path, changed=_rewrite(project, path, edit, typed))


def _stage(project: Project, path: Path, built: Built, index: GitIndex) -> Snapshot:
    name, staged, content = project.show(path), _staged_text(index, path), built.content
    typed = TypedLines(project, path, index)

    def for_working_tree(block: str | None) -> str:
        """Return the working tree's content, without what an unstaged change took out."""
        if block is None or _has_content(block, content):
            return content
        is_untouched = typed.is_committed(block)
        if not is_untouched or not _are_as_on_disk(project, built.parts):
            with suppress(FileError):
                unstaged = _build_tracked(project, index, block)
                if not is_untouched or _has_content(block, unstaged):
                    return unstaged
        return content

    def edit(text: str) -> str:
        # A sparse checkout has the file, with the user's text, in the index alone.
        text = text if path.exists() else staged
        new = _with_content(text, for_working_tree(block_text(text, name)), name, staged)
        lines = typed.dropped(text, new)
        if staged != text:
            preserved = "\n\n".join([new, content, *(line.text for line in lines)])
            lines += typed.dropped(staged, preserved)
        typed.save(lines)
        return new

    _rewrite(project, path, edit, typed, also=content)
    new = _with_content(staged, content, name, read_text(path, name) or "")
    return Snapshot(path=path, changed=_stage_text(project, index, path, new))


def _are_as_on_disk(project: Project, parts: list[Part]) -> bool:
    files = with_imports(parts)
    return all(read_bytes(project.root / file.name) == file.text.encode() for file in files)


def _rewrite(
    project: Project, path: Path, edit: Callable[[str], str], typed: TypedLines, also: str = ""
) -> bool:
    """Pass the snapshot's text through `edit` under a lock, and tell whether it changed.

    The new block is noted as generated under the same lock, and so is `also`.
    """
    name = project.show(path)
    with project.files.locked(path.parent):
        for _ in writing.attempts(name):
            old = read_bytes(path, name, limits.DOCUMENT_BYTES)
            new = (text := edit(decode(old or b"", name))).encode()
            if new == old or writing.replace(path, old, new, name):
                break
        project.files.forget(path)
        typed.note_generated([block_text(text, name) or "", *([quoted(also)] if also else [])])
    if new != old and len(new) > limits.CODEX_READS_BYTES:
        project.warn(f"{name} is larger than 32 KiB, where Codex cuts it off.")
    return new != old


def _stage_text(project: Project, index: GitIndex, path: Path, new: str) -> bool:
    old = _staged_text(index, path)
    if not old and git.ignored(index.top, [path]):
        project.warn(f"{project.show(path)} is not staged, because git ignores it.")
        return False
    if new != old:
        index.stage(index.name_of(path), new.encode(), as_on_disk=read_text(path) == new)
    return new != old


def _staged_text(index: GitIndex, path: Path) -> str:
    return decode(index.read(index.name_of(path)) or b"", index.name_of(path))


def _update(
    project: Project,
    path: Path,
    index: GitIndex | None,
    typed: TypedLines,
    old_texts: Mapping[Path, str],
) -> None:
    name, staged = project.show(path), None
    if index and not index.is_unmerged(index.name_of(path)):
        staged = index.read(index.name_of(path))
    if staged is not None and not path.exists():
        project.warn(f"{name} was not updated: it is not in the working tree.")
        return

    def edit(text: str) -> str:
        # Reading the sources under the lock keeps a slow command from undoing a later one.
        content = _build_tracked(project, index, block_text(text, name) or "", old_texts)
        new = _with_content(text, content, name, (staged or b"").decode(errors="replace"))
        if lines := typed.dropped(text, new, list(old_texts.values())):
            cause = "was typed into the generated part. Move it out, or to a GEMINI.md."
            raise FileError(name, cause, lines[0].number + 1)
        return new

    _rewrite(project, path, edit, typed)


def _reason(error: GemmamemError | OSError) -> str:
    said = FileError.of(error) if isinstance(error, OSError) else error
    return f"{said} Once that is settled, run `gemmamem snapshot`."
