"""Decides which private folders apply in a checkout, and repairs their markers and records.

A checkout gets its own folders, and those of the project's other checkouts. No file is ever moved,
so history stays true. What changes is the marker by which Gemini CLI finds a folder, and the record
of the checkout that owns it.
"""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from gemmamem.disk import git
from gemmamem.disk.git import GitError
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import is_inside, lineage
from gemmamem.errors import FileError
from gemmamem.project import private
from gemmamem.project.checkouts import (
    Checkouts,
    OwnerRecord,
    are_work_trees,
    creation_time,
    has_same_time,
    is_checkout,
    may_share_history,
    read_records,
    write_record,
)
from gemmamem.project.files import PrivateFolders, archive_name
from gemmamem.project.identity import GitFacts, Identity
from gemmamem.project.project import Project, Warn, first_with_marker

#: Whose a private folder is: this checkout's; that of another of this project, which is still
#: there or is gone; or another project's.
Relation = Literal["own", "shared", "inherited", "foreign"]


class Repair(NamedTuple):
    """The record to write for a slug, its new marker if any, and a message for the user."""

    slug: str
    record: OwnerRecord
    marker: Path | None = None
    message: str = ""


class Survey:
    """Every private folder, judged from one checkout. Only `repair` changes any of them.

    `claimed` is the slug that the checkout is about to save to. With `remotely`, the user is in
    another folder, so what concerns only someone who works in this one is left for later.
    """

    def __init__(
        self, project: Project, slugs: dict[Path, str], claimed: str = "", *, remotely: bool = False
    ) -> None:
        self.project, self.slugs = project, slugs
        self.top = project.repository or project.root
        self.main = git.main_worktree(self.top)
        self.ours: dict[str, Path] = {}  # For each slug, the folder here that it applies in.
        self.borrowed: set[str] = set()  # Those of them that another checkout saves to.
        self.inherited: set[str] = set()  # Those that this one will save to, and has not yet.
        self.repairs: list[Repair] = []
        self.failure: GitError | None = None
        self._claimed, self._remotely = claimed, remotely
        self._tmp = project.home.gemini / "tmp"
        self._work_trees = dict.fromkeys([self.top, self.main])
        self._freed_markers: set[Path] = set()
        self._stored, failures = read_records(project.home, slugs.values())
        self._records = dict(self._stored)
        self._present: set[str] = set()  # The slugs whose checkout is where its record says.
        self._checkouts = Checkouts(project, self._stored.values())
        elsewhere = []
        for marker, slug in slugs.items():
            top = self._top_of(marker)
            if slug in failures:
                if top:
                    project.warn(f"{failures[slug]} The private memories beside it are left out.")
            elif not (top and self._judge_here(slug, marker, top)) and slug in self._stored:
                elsewhere.append((slug, marker))
        for slug, marker in elsewhere if project.repository else ():
            self._judge_elsewhere(slug, marker)
        repaired = {repair.slug for repair in self.repairs}
        self.repairs += [
            Repair(slug, record)
            for slug, record in self._records.items()
            if record != self._stored.get(slug) and slug not in repaired
        ]

    def _top_of(self, folder: Path) -> Path | None:
        return next((top for top in self._work_trees if is_inside(folder, top)), None)

    def _has_files(self, slug: str) -> bool:
        try:
            return bool(os.listdir(self._tmp / slug / "memory"))
        except OSError:
            return False

    @cached_property
    def _fingerprint(self) -> str:
        return self._checkouts.fingerprint(self.top) if self.project.repository else ""

    @cached_property
    def _key(self) -> str:
        return self._checkouts.key(self.top)

    @cached_property
    def _facts_and_identity(self) -> tuple[GitFacts, Identity]:
        try:
            if self.project.repository:
                return self._checkouts.facts(self.top), self._checkouts.identity(self.top)
        except GitError as error:
            self.failure = error
        return GitFacts(), Identity()

    def _relation(self, slug: str) -> Relation:
        """Judge a folder that has a record, and bring that up to date with its checkout."""
        record, (_, identity) = self._stored[slug], self._facts_and_identity
        if not (self.project.repository and self._may_be_related(record)):
            return "foreign"
        if current := self._checkouts.current(record):
            self._records[slug] = current
            self._present.add(slug)
            if are_work_trees(Path(record.top), self.top):
                return "own"
            return "shared" if current.identity.matches(identity) else "foreign"
        if self._has_moved_here(slug, record):
            return "own"
        return "inherited" if record.identity.matches(identity) else "foreign"

    def _may_be_related(self, record: OwnerRecord) -> bool:
        """Tell from the record alone whether its checkout may be of this project.

        Unrelated checkouts are not looked at: there are many, and one may be on a slow disk.
        """
        facts, identity = self._facts_and_identity
        return (
            may_share_history(facts, [record.identity.first_commit])
            or record.has_fingerprint(self._fingerprint)
            or record.identity.matches(identity)
            or record.formerly.overlaps(facts.wide)
        )

    def _has_moved_here(self, slug: str, record: OwnerRecord) -> bool:
        since = private.marked_at(self.project.home, slug)
        try:
            return self._checkouts.is_owner(self.top, record, since)
        except GitError:
            return False

    def _is_nested(self, folder: Path, top: Path) -> bool:
        """Tell whether `folder` is left to another project below `top` to judge."""
        if folder == top:
            return False
        between = lineage(folder)[: len(folder.parts) - len(top.parts)]
        return not self.project.scannable or bool(first_with_marker(between, (".git",)))

    def _set_aside_marker(self, slug: str) -> Path:
        """Return a marker that names no folder, so that Gemini CLI loads the memories nowhere."""
        return self._tmp / slug / "set-aside"

    def _show(self, slug: str) -> str:
        return self.project.show(private.memory_file(self.project.home, slug))

    def _take_ownership(self, slug: str, top: Path, inner: str) -> None:
        """Record this checkout as the owner."""
        record = self._records.get(slug, OwnerRecord())._replace(top=str(top), inner=inner)
        try:
            record = self._checkouts.record(self.top, record)._replace(top=str(top))
        except GitError:
            record = record._replace(fingerprint=self._fingerprint)
        self._records[slug] = record

    def _judge_here(self, slug: str, marker: Path, top: Path) -> bool:
        """Judge a folder whose marker names a path here; tell whether that settles it."""
        record, inner = self._stored.get(slug), marker.relative_to(top).as_posix()
        if marker == self._set_aside_marker(slug):
            return False
        used = record or slug == self._claimed or self._has_files(slug)
        if not used or self._is_nested(marker, top):
            self.ours[slug] = self.top / inner
            return True
        relation = self._relation(slug) if record else "own"
        if record and relation == "foreign":
            # Where nothing identifies a repository, the path is all there is.
            if not record.is_blank or (record.fingerprint and self.project.repository):
                self._set_aside(slug, marker)
                return True
        elif record and inner != record.inner:
            return False  # The checkout has moved up, so that its old path now lies inside it.
        self.ours[slug] = self.top / inner
        if relation == "shared":  # Its checkout was away, as on a disk that was not mounted.
            self.borrowed.add(slug)
            self._freed_markers.add(marker)
            self.repairs.append(Repair(slug, self._records[slug], self._set_aside_marker(slug)))
        elif relation == "inherited" and slug != self._claimed:
            # Were it this checkout's at once, a new clone of a starter would take it along to the
            # remote that it gets next.
            self.inherited.add(slug)
        elif self.project.repository:
            self._take_ownership(slug, top, inner)
        return True

    def _set_aside(self, slug: str, marker: Path) -> None:
        """Stop another repository's memories from loading at this path."""
        if self.failure:
            self.project.warn(
                f"{self._show(slug)} is left out: it may be another repository's. {self.failure}"
            )
        elif self.project.repository or os.path.isdir(marker):
            record = self._marked_as_told(self._records[slug])
            message = (
                f"The private memories in {self._show(slug)} are of another repository that was "
                f"at {record.top}. They are set aside, and come back wherever it does. "
                "If Gemini CLI is running here, it has loaded them: start it again. "
                f"{self._how_to_copy(slug)}"
            )
            self.repairs.append(Repair(slug, record, self._set_aside_marker(slug), message.strip()))
            self._freed_markers.add(marker)

    def _judge_elsewhere(self, slug: str, marker: Path) -> None:
        """Judge a folder whose marker names a path outside this checkout."""
        relation, record = self._relation(slug), self._records[slug]
        if relation == "foreign":
            self._keep_apart(slug, record)
            return
        self.ours[slug] = self.top / record.inner
        is_aside = marker == self._set_aside_marker(slug)
        if relation == "own":
            if is_aside or slug not in self._present or Path(record.top) in self._work_trees:
                self._take_ownership(slug, self.main, record.inner)
                self._follow(slug, marker, record.top)
        elif relation == "shared" or (not is_aside and self._is_in_use(marker, record.inner)):
            self.borrowed.add(slug)
        elif self._follow(slug, marker, record.top):
            self.inherited.add(slug)
        else:
            self.borrowed.add(slug)

    def _is_in_use(self, marker: Path, inner: str) -> bool:
        """Tell whether a marker names a folder of another checkout, which has inherited it."""
        top = Path(*marker.parts[: len(marker.parts) - len(Path(inner).parts)])
        return not self._top_of(marker) and is_checkout(top)

    def _follow(self, slug: str, old: Path, last_seen: str) -> bool:
        """Point Gemini CLI here to a folder that was made at another path, if it has none here."""
        record = self._records[slug]
        marker = self.main / record.inner
        taken = marker in self.slugs and marker not in self._freed_markers
        taken = taken or any(repair.marker == marker for repair in self.repairs)
        if taken or self._is_nested(marker, self.main):
            marker = self._set_aside_marker(
                slug
            )  # Gemini CLI keeps the folder that has its chats here.
        if marker != old:
            message = (
                f"The private memories in {self._show(slug)} have followed this repository here. "
                f"It was last seen at {last_seen}."
            )
            self.repairs.append(Repair(slug, record, marker, message))
        return marker != self._set_aside_marker(slug)

    def _keep_apart(self, slug: str, record: OwnerRecord) -> None:
        """Tell once of another project's memories that the user may expect here."""
        (facts, identity), fingerprint = self._facts_and_identity, self._fingerprint
        if not fingerprint or self._key in record.told:
            return
        commit = record.identity.first_commit
        may_be_moved = bool(commit and commit == identity.first_commit) and (
            not record.identity.remote or has_same_time(record.fingerprint, fingerprint)
        )
        was_shared = (
            record.formerly.overlaps(facts.wide) and creation_time(self.top) < record.upgraded
        )
        if (was_shared or (may_be_moved and slug not in self._present)) and not self._remotely:
            how = self._how_to_copy(slug)
            message = how and (
                f"The private memories that were saved in {record.top} do not apply here, "
                f"since this checkout counts as another project. {how}"
            )
            self.repairs.append(Repair(slug, self._marked_as_told(record), message=message))
        elif may_be_moved and self._key not in record.separate:
            self._records[slug] = record._replace(separate=(*record.separate, self._key))

    def _marked_as_told(self, record: OwnerRecord) -> OwnerRecord:
        return record._replace(
            separate=tuple({*record.separate, self._key}), told=tuple({*record.told, self._key})
        )

    def _how_to_copy(self, slug: str) -> str:
        import shlex

        file = private.memory_file(self.project.home, slug)
        options = {file: "", file.with_name(archive_name(file.name)): " --on-demand"}
        commands = " and ".join(
            f"`gemmamem import {shlex.quote(str(path))} --scope private{option}`"
            for path, option in options.items()
            if os.path.isfile(path)
        )
        return commands and f"To take a copy, run {commands}."

    def repair(self, tell: Warn) -> None:
        """Write the markers and records of `repairs`.

        The caller holds the lock of `tmp`. What a crash leaves undone, the next survey finds.
        """
        for slug, record, marker, message in self.repairs:
            if marker:
                private.mark(self.project.home, slug, marker)
            write_record(self.project.home, slug, record)
            if message and self._has_files(slug):
                tell(message)
        if any(repair.marker for repair in self.repairs):
            self.slugs = private.slugs(self.project.home)

    def result(self) -> PrivateFolders:
        return PrivateFolders(self.slugs, self.ours, self.borrowed)


def survey(project: Project) -> PrivateFolders:
    """Return the private folders that apply in the project. A call surveys them only once."""
    if project.files.private_folders is None:
        slugs = private.slugs(project.home)
        project.files.private_folders = (
            Survey(project, slugs).result() if slugs else PrivateFolders({}, {}, set())
        )
    return project.files.private_folders


def recheck(project: Project) -> None:
    """Have the survey repeated if another process has since made or moved a private folder."""
    surveyed = project.files.private_folders
    if surveyed and surveyed.slugs != private.slugs(project.home):
        project.files.private_folders = None


def repair(project: Project, tell: Warn) -> None:
    """Survey the private folders, and bring their markers and owner records up to date."""
    slugs = private.slugs(project.home)
    project.files.private_folders = (
        _survey_and_repair(project, slugs, tell).result()
        if slugs
        else PrivateFolders({}, {}, set())
    )


def slug_for(project: Project, *, claim: bool, inner: str = ".", top: Path | None = None) -> str:
    """Return the slug that takes the checkout's new memories. `claim` makes it the checkout's.

    `top` names another checkout than the project's.
    """
    home, tell, remotely = project.home, project.warn, top is not None
    checkout = _other_checkout(project, top) if top else project
    if not claim:
        return _own_slug(Survey(checkout, private.slugs(home)), inner)[0]
    with locked(home.gemini / "tmp"):
        private.hide_from_git(home, tell)
        found = Survey(checkout, private.slugs(home), remotely=remotely)
        slug, marker = _own_slug(found, inner)
        found.repair(tell)
        if slug in found.inherited or not private.memory_file(home, slug).exists():
            private.mark(home, slug, marker)
            found = Survey(checkout, private.slugs(home), slug, remotely=remotely)
            found.repair(tell)
    project.files.private_folders = None if remotely else found.result()
    return slug


def all_records(project: Project, slugs: dict[Path, str]) -> dict[str, OwnerRecord]:
    """Return the up-to-date records of these private folders, whichever project's they are."""
    home = project.home
    stored, failures = read_records(home, slugs.values())
    if failures:
        raise next(iter(failures.values()))
    checkouts = Checkouts(project, stored.values())
    records = {slug: checkouts.current(record) or record for slug, record in stored.items()}
    changed = [slug for slug in stored if records[slug] != stored[slug]]
    if changed and not project.dry_run:
        with suppress(FileError), locked(home.gemini / "tmp"):
            for slug, now in read_records(home, changed)[0].items():
                write_record(home, slug, checkouts.current(now) or now)
    for marker, slug in slugs.items():
        if records.get(slug, OwnerRecord()).is_blank and os.path.isdir(marker):
            other = _other_checkout(project, marker)
            found = _survey_and_repair(other, private.slugs(home), project.warn, remotely=True)
            records |= {
                change.slug: change.record for change in found.repairs if change.slug == slug
            }
    return records


def _survey_and_repair(
    project: Project, slugs: dict[Path, str], tell: Warn, *, remotely: bool = False
) -> Survey:
    home = project.home
    found = Survey(project, slugs, remotely=remotely)
    if found.repairs and not project.dry_run:
        try:
            with locked(home.gemini / "tmp"):
                found = Survey(project, private.slugs(home), remotely=remotely)
                found.repair(tell)
        except FileError as error:
            if any(repair.marker for repair in found.repairs):
                project.warn(f"{error} Gemini CLI may load the wrong private memories here.")
    return found


def _own_slug(survey: Survey, inner: str) -> tuple[str, Path]:
    """Return the slug that the checkout saves to for `inner`, and the folder its marker names."""
    marker = survey.main / survey.project.root.relative_to(survey.top) / inner
    markers = {slug: path for path, slug in survey.slugs.items()}
    markers |= {repair.slug: repair.marker for repair in survey.repairs if repair.marker}
    slug = next((slug for slug, path in markers.items() if path == marker), None)
    if slug is None:
        return private.free_slug(survey.project.home, marker, markers), marker
    if slug not in survey.ours:
        file = private.memory_file(survey.project.home, slug)
        raise FileError(file, "may be another repository's, so nothing is saved to it.")
    return slug, marker


def _other_checkout(project: Project, folder: Path) -> Project:
    """Return another checkout as a project, without its warnings, which would only confuse."""
    return Project(folder, lambda _: None, project.actor, dry_run=project.dry_run)
