"""What keeps a file out of a sync: damage, a credential, or a loss that looks like an accident."""

from collections.abc import Callable

from gemmamem.errors import FileError, RefusedError
from gemmamem.places.project import Project
from gemmamem.syncing.local_files import LocalFile
from gemmamem.text.differences import rewordings
from gemmamem.text.pruning import ids_in, parsed, prose
from gemmamem.text.secrets import secrets_in


def check_text(text: str, name: str, shown: str) -> None:
    try:
        document = parsed(text, name)
        if document.conflict:
            raise document.conflict
    except FileError as error:
        raise FileError(shown, error.cause, error.line) from None


def check_local(project: Project, file: LocalFile) -> None:
    for path, text in zip(file.paths, file.texts, strict=True):
        check_text(text or "", file.name, project.show(path))
        for secret in secrets_in(text or "", whole=file.sources[0].scope == "private"):
            cause = f"holds what looks like {secret.kind}. Take it out."
            raise FileError(project.show(path), cause, secret.line)


def check_loss(
    project: Project, file: LocalFile, base: str, on_purpose: Callable[[], set[str]]
) -> None:
    """Raise if most of the file has gone, other than by our own commands."""
    name, text = file.name, file.text
    before, after = parsed(base, name).entries, parsed(text, name).entries
    had, has = ids_in(base, name), ids_in(text, name)
    lines, kept = prose(base, name), set(prose(text, name))
    gone = [entry for entry in before if entry.id not in has]
    lost_lines = sum(line not in kept for line in lines)

    def is_most(memories: int) -> bool:
        lost = memories + lost_lines
        most = 2 * lost > len(before) + len(lines) or 2 * memories > len(before) > 0
        is_new = lost == len(before) + len(lines) > 1  # As when a missing file was made again.
        return most and (memories > 1 or lost_lines > 4 or is_new or not text.strip())

    if is_most(len(gone)):
        explained = on_purpose() | rewordings(gone, [e for e in after if e.id not in had]).keys()
        if is_most(lost := sum(entry.id not in explained for entry in gone)):
            raise RefusedError(
                f"Another program has taken most of {project.show(file.paths[0])} out ({lost:,} of "
                f"{len(before):,} memories, {lost_lines:,} of {len(lines):,} other lines). "
                "To get it back, move the file aside and sync again.",
                remedy="send-loss",
            )
