"""Opens the history and records changes: our own, other programs', and interrupted ones.

It also tells which files and records concern a project.
"""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from gemmamem.disk.locks import locked
from gemmamem.disk.paths import real
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError
from gemmamem.history.baselines import Baseline, Baselines
from gemmamem.history.log import Log, erase_set_aside
from gemmamem.history.records import OUTSIDE, File, FileChange, Record
from gemmamem.markdown.compare import Copy, Revision
from gemmamem.markdown.document import Document
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.redaction import revised_without_credentials, without_credentials
from gemmamem.project import discovery
from gemmamem.project.project import Project

TOLD_FILE = "told.json"  # Which losses the person has heard of.


def folder(project: Project) -> Path:
    return project.home.history


def exists(project: Project) -> bool:
    return os.path.isdir(folder(project))


@contextmanager
def opened(project: Project) -> Iterator["History | None"]:
    """Hold the history, or yield None if it is off. Take no store's lock meanwhile."""
    if project.settings.history_days:
        project.home.prepare_data()
        with project.files.locked(folder(project)):
            yield History(project)
        return
    if exists(project):
        with locked(folder(project)):
            _erase(folder(project))
    yield None


class History:
    """The log and the baselines. Get one from `opened`, which holds their lock."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.log, self.baselines = Log(project, folder(project)), Baselines(folder(project))
        self._seen: dict[File, str] = {}
        self._clean: dict[File, str] = {}  # The same texts, without credentials.
        self.settle()

    def settle(self) -> None:
        """Reduce the record of an interrupted change to what reached the files."""
        if record := self.log.unfinished:
            files = [done for done in map(_as_done, record.files) if done.removed or done.added]
            whole = files == list(record.files)
            # Half an undo leaves its change to be undone.
            reached = record._replace(files=files, undoes=record.undoes if whole else 0)
            self.log.settle(reached if files else None)

    def append(self, record: Record) -> None:
        self.log.begin(record)
        self.log.finish()

    @contextmanager
    def warning_on_failure(self) -> Iterator[None]:
        """Turn a failure in the block into a warning, for when the files are written already."""
        try:
            yield
        except (FileError, OSError) as error:
            self.project.warn(
                f"The change is made, but the history is behind: {FileError.of(error)}"
            )

    def watched_name(self, file: File) -> File | None:
        """Return the global or private file that `file` is, under whichever name."""
        if file.archived or file.scope == "private":
            return None if file.archived else file
        sources, target = discovery.global_sources(self.project), real(file.path)
        return next((File.of(s) for s in sources if real(s.path) == target), None)

    def record_external_edits(self) -> bool:
        """Record what other programs did to the user's own files; tell whether they did any."""
        sources = discovery.personal_sources(self.project)
        last = self.log.last
        for file in dict.fromkeys(self.watched_name(File.of(source)) for source in sources):
            if file:
                self.record_external_edits_of(file)
        return self.log.last > last

    def record_external_edits_of(self, file: File) -> bool:
        """Record what other programs did to `file`, and update its baseline.

        Tell whether the file could be read.
        """
        baseline = self.baselines.get(file)
        try:
            text = self.project.files.read_text(real(file.location))
            self._seen[file] = text or ""
            if baseline is None and text is None:
                return True
            clean = baseline.text if baseline else ""
            now = clean if text == clean else revised_without_credentials(text or "", clean)
            self._clean[file] = now
            if baseline and now == baseline.text:
                return True
            change = self._external_change(baseline, now) if baseline else FileChange(file)
        except FileError:
            return False
        if change.removed or change.added:
            self.append(Record(0, time.time(), OUTSIDE, "edit", files=[change]))
        self.baselines.put(Baseline(file, self.log.last, now))
        return True

    def advance_baseline(self, file: File, revision: Revision) -> None:
        """Move the baseline on past a recorded change of ours."""
        if self._seen.get(file) == revision.before.text:
            now = revised_without_credentials(revision.after.text, self._clean.get(file, ""))
            self.baselines.put(Baseline(file, self.log.last, now))
        else:
            self.record_external_edits_of(file)

    def _external_change(self, baseline: Baseline, text: str) -> FileChange:
        """Return what other programs changed between `baseline` and `text`.

        A baseline lags behind the log after a crash, so what is on record since is left out.
        """
        file = baseline.file
        before, after = _parsed(file, baseline.text), _parsed(file, text)
        if after.conflict:
            raise after.conflict
        change = FileChange.of(file, Revision(before, after), None)
        net: Counter[Entry] = Counter()
        for record in takewhile(lambda r: r.number > baseline.as_of, self.log.newest_first()):
            for known in record.files:
                if known.file == file or self.watched_name(known.file) == file:
                    net.update(copy.entry for copy in known.added)
                    net.subtract(copy.entry for copy in known.removed)
        return change._replace(
            removed=_without(change.removed, -net), added=_without(change.added, +net)
        )


def entries_now(file: File) -> list[Entry]:
    """Return the memories of `file` as history spells them, without credentials."""
    return _parsed(file, without_credentials(read_text(file.location) or "")).entries


def project_file_test(project: Project) -> Callable[[File], bool]:
    """Return a test for the files that concern `project`."""
    own = {str(source.path) for source in discovery.private_sources(project)}
    # A global file may be a link into a repository, and have been changed as that project's.
    own |= {str(real(source.path)) for source in discovery.global_sources(project)}

    @cache
    def is_ours(file: File) -> bool:
        return file.scope == "global" or file.path in own or file.scope_in(project) is not None

    return is_ours


def project_record_test(history: History) -> Callable[[Record], bool]:
    """Return a test for the records that concern the history's project."""
    is_ours, is_anothers = (
        project_file_test(history.project),
        history.log.checkout.is_of_other_project,
    )
    return lambda record: any(is_ours(c.file) for c in record.files) and not is_anothers(record)


def _erase(folder: Path) -> None:
    """Remove history's files by name, since the folder may be a link to one with others."""
    erase_set_aside(folder)
    for pattern in ("changes.log", "*.baseline", TOLD_FILE):
        for path in folder.glob(pattern):
            path.unlink()
    with suppress(OSError):
        folder.rmdir()


def _without(copies: Sequence[Copy], known: Counter[Entry]) -> list[Copy]:
    rest = []
    for copy in copies:
        if known[copy.entry]:
            known[copy.entry] -= 1
        else:
            rest.append(copy)
    return rest


def _parsed(file: File, text: str) -> Document:
    return Document.of(text, file.path, file.scope)


def _as_done(change: FileChange) -> FileChange:
    """Return the part of `change` that the file shows was made."""
    with suppress(FileError):  # Where the file cannot be read, keeping the text is the safer error.
        now = Counter(entries_now(change.file))
        return change._replace(
            removed=[copy for copy in change.removed if now[copy.entry] < copy.equals],
            added=[copy for copy in change.added if now[copy.entry] > copy.equals],
        )
    return change
