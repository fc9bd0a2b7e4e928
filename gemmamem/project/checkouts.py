"""Reads and writes each private folder's owner record, and compares checkouts with it.

A checkout is one clone of a repository, with its work trees.
"""

import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk import git, json_state, reading
from gemmamem.disk.git import GitError
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import identity as file_identity
from gemmamem.errors import FileError
from gemmamem.project import private
from gemmamem.project.home import Home
from gemmamem.project.identity import (
    GitCache,
    GitFacts,
    Identity,
    WideIdentity,
    has_commit,
    normalised_remote,
)
from gemmamem.project.project import Project

FORMAT = 2
_RECORD_NAME = ".repository.json"
_DESCRIPTION = "Unnamed repository; edit this file 'description' to name the repository.\n"


class OwnerRecord(NamedTuple):
    """The checkout that owns a private folder, as it was last seen.

    Other checkouts are named by their `Checkouts.key`.
    """

    top: str = ""
    inner: str = "."  # The folder in it that the memories are for.
    fingerprint: str = ""
    identity: Identity = Identity()
    #: The main remote as git has it. None if only format 1 has seen it, which did not record that.
    remote: str | None = ""
    head: str = ""  # Only where there is no main remote.
    separate: tuple[str, ...] = ()  # Checkouts that look like this one after a move, and are not.
    told: tuple[str, ...] = ()  # Checkouts that were told that they do not get these memories.
    formerly: WideIdentity = WideIdentity()  # What format 1 shared the memories by.
    upgraded: float = 0  # When that ended.

    @property
    def is_blank(self) -> bool:
        """Tell whether the checkout had neither a remote nor a commit."""
        return not (self.identity or self.formerly)

    def has_fingerprint(self, fingerprint: str) -> bool:
        """Tell whether this is the owner's fingerprint, of which format 1 lacks the last part."""
        return bool(self.fingerprint) and f"{fingerprint}:".startswith(f"{self.fingerprint}:")


def read_records(
    home: Home, slugs: Iterable[str]
) -> tuple[dict[str, OwnerRecord], dict[str, FileError]]:
    """Return the records by slug, and the error for each that is unreadable or of a newer format.

    A damaged record counts as none.
    """
    tmp, records, failures = home.gemini / "tmp", {}, {}
    for slug in slugs:
        if os.path.exists(name := os.path.join(tmp, slug, _RECORD_NAME)):
            try:
                if record := _read_record(Path(name)):
                    records[slug] = record
            except FileError as error:
                failures[slug] = error
    return records, failures


def write_record(home: Home, slug: str, record: OwnerRecord) -> None:
    data = {"format": FORMAT} | record._asdict()
    data |= {"identity": record.identity._asdict(), "formerly": record.formerly.as_json()}
    with locked(folder := home.gemini / "tmp" / slug):
        json_state.write(folder / _RECORD_NAME, data)


class Checkouts:
    """Identifies the checkouts on this disk, and caches the answers for one call.

    A method that needs git raises `GitError` if that fails.
    """

    def __init__(self, project: Project, records: Collection[OwnerRecord]) -> None:
        self._project, self._records = project, records
        self._cache = GitCache(project.home, remember=not project.dry_run)
        self._fingerprints: dict[Path, str] = {}

    def facts(self, top: Path) -> GitFacts:
        return self._cache.facts(top)

    def identity(self, top: Path) -> Identity:
        """Return the project of `top`. A remote that is another checkout stands for that one."""
        chain = [git.main_worktree(top)]
        facts = self.facts(top)
        while source := self._source(facts):
            if source in chain:  # They are each other's remotes, so none has one.
                end = min(chain[chain.index(source) :])
                return self._without_remote(end, self.facts(end))
            chain.append(source)
            facts = self.facts(source)
        if facts.remote:
            return self._former_source(facts) or Identity(facts.remote, facts.first_commit)
        return self._without_remote(chain[-1], facts)

    def _source(self, facts: GitFacts) -> Path | None:
        """Return the checkout that the main remote is, if it is one that git lets us read."""
        path = facts.remote.removesuffix("/.git")
        with suppress(GitError):
            if os.path.isabs(path) and os.path.exists(os.path.join(path, ".git")):
                source = git.main_worktree(Path(path))
                # Another repository may have taken the path of the one that was cloned.
                if may_share_history(facts, self.facts(source).wide.first_commits):
                    return source
        return None

    def _former_source(self, facts: GitFacts) -> Identity | None:
        """Return the project of a checkout that was the main remote, and is no longer there."""
        if not os.path.isabs(facts.remote):
            return None
        clones = [r for r in self._records if r.remote == facts.remote != r.identity.remote]
        sources = [r for r in self._records if Path(r.top) == Path(facts.remote)]
        found = (record.identity for record in (*clones, *sources) if record.identity)
        return next((one for one in found if may_share_history(facts, [one.first_commit])), None)

    def _without_remote(self, top: Path, facts: GitFacts) -> Identity:
        """Return the identity of a checkout that has no main remote.

        The recorded first commit stays while a branch has it: `HEAD` may be on a library's for now.
        """
        key = self.key(top)
        recorded = (r.identity.first_commit for r in self._records if r.identity.checkout == key)
        present = (commit for commit in recorded if commit in facts.wide.first_commits)
        return Identity(first_commit=next(present, facts.first_commit), checkout=key)

    def key(self, top: Path) -> str:
        """Return an id that only this checkout and its work trees have, not a hard-linked copy."""
        try:
            return f"{self.fingerprint(top)}:{os.stat(git.git_folders(top)[1]).st_ino}"
        except OSError:
            return str(top)

    def fingerprint(self, top: Path) -> str:
        """Return what tells this `.git` from any other, wherever on its disk it is moved; else "".

        Git writes `description` once. Its inode may be used again, and a copy may keep its time of
        modification, so the time at which it was made counts too.
        """
        if top not in self._fingerprints:
            self._fingerprints[top] = self._read_fingerprint(_description_file(top))
        return self._fingerprints[top]

    def _read_fingerprint(self, path: Path) -> str:
        with suppress(OSError):
            # Git leaves the file out if the user has a template folder of their own.
            is_missing = not os.path.lexists(path) and path.with_name("refs").is_dir()
            if is_missing and not self._project.dry_run:
                with open(path, "x", encoding="utf-8") as file:
                    file.write(_DESCRIPTION)
        try:
            status = os.lstat(path)
        except OSError:
            return ""
        return f"{status.st_ino}:{status.st_mtime_ns}:{status.st_ctime_ns}"

    def record(self, top: Path, old: OwnerRecord) -> OwnerRecord:
        """Return `old` with the checkout at `top` as its owner."""
        facts = self.facts(top)
        return old._replace(
            top=str(top),
            fingerprint=self.fingerprint(top),
            separate=tuple(key for key in old.separate if key != self.key(top)),
            identity=self.identity(top),
            remote=facts.remote,
            head="" if facts.remote else facts.head,
        )

    def current(self, record: OwnerRecord) -> OwnerRecord | None:
        """Return the record brought up to date, or None if its checkout is not at its path."""
        top = Path(record.top)
        try:
            return self.record(top, record) if self.is_owner(top, record) else None
        except (GitError, FileError):  # What was last seen is all that is known.
            return record if record.has_fingerprint(self.fingerprint(top)) else None

    def is_owner(self, top: Path, record: OwnerRecord, since: float = 0) -> bool:
        """Tell whether the checkout at `top` is the recorded one, moved or not.

        `since` is a time at which the recorded one was still at its path.
        """
        if not is_checkout(top) or (record.separate and self.key(top) in record.separate):
            return False
        if record.has_fingerprint(self.fingerprint(top)):
            return True
        if record.top != str(top) and self._was_there_before(top, since):
            return False
        return self._is_copy_of(top, record)

    def _was_there_before(self, top: Path, since: float) -> bool:
        """Tell whether the checkout has memories of its own, or is older than `since`."""
        fingerprint = self.fingerprint(top)
        if not fingerprint or any(other.has_fingerprint(fingerprint) for other in self._records):
            return True
        return os.lstat(_description_file(top)).st_ctime < since

    def _is_copy_of(self, top: Path, record: OwnerRecord) -> bool:
        """Tell whether the checkout at `top` is the recorded one, despite a new fingerprint.

        A move to another disk and a restore from a backup both change the fingerprint.
        """
        facts, same_time = self.facts(top), has_same_time(record.fingerprint, self.fingerprint(top))
        if record.remote is None:
            stayed = record.top == str(top)
            if stayed and not record.fingerprint:
                return record.is_blank or record.formerly.overlaps(facts.wide)
            same_time = same_time or stayed  # Format 1 recorded too little to tell more.
            same_remote = record.formerly.remotes == facts.wide.remotes
            first_commits = record.formerly.first_commits
        else:
            same_remote = record.remote == facts.remote
            first_commits = frozenset({record.identity.first_commit} - {""})
        if facts.remote or not (same_remote and first_commits):
            return same_remote and same_time
        # Projects from one starter have the same first commit too, so that is not enough.
        return (
            facts.first_commit in first_commits
            and (same_time or _cloned_from(top) in ("", Path(record.top).as_posix()))
            and (not record.head or has_commit(top, record.head))
        )

    def known(self) -> list[Path]:
        """Return this checkout, and those that Gemini CLI or gemmamem has been run in."""
        project = self._project
        folders = [project.repository, *private.slugs(project.home), *self._cache.tops()]
        return [top for top in dict.fromkeys(folders) if top and os.path.exists(top / ".git")]


def is_checkout(top: Path) -> bool:
    return os.path.isdir(git.git_folders(top)[1])


def are_work_trees(one: Path, other: Path) -> bool:
    """Tell whether the two paths lead to one `.git`."""
    first, second = (file_identity(git.git_folders(top)[1]) for top in (one, other))
    return first == second


def may_share_history(facts: GitFacts, first_commits: Iterable[str]) -> bool:
    """Tell whether the checkout may have one of these first commits.

    An empty repository or a shallow clone has no first commit to tell by.
    """
    ours, theirs = facts.wide.first_commits, set(first_commits) - {""}
    return not (ours and theirs and ours.isdisjoint(theirs))


def has_same_time(recorded: str, fingerprint: str) -> bool:
    """Tell whether two fingerprints have the same time of modification.

    A move to another disk preserves that time, or at least its whole seconds.
    """
    then, now = (f"{value}:".split(":")[1] for value in (recorded, fingerprint))
    return bool(now) and now in (then, f"{then[:-9]}{0:09}")


def creation_time(top: Path) -> float:
    """Return a time by which the checkout existed."""
    with suppress(OSError, ValueError):
        return min(path.lstat().st_mtime for path in git.git_folders(top)[1].iterdir())
    return 0


def _read_record(path: Path) -> OwnerRecord | None:
    def convert(data: dict[str, Any]) -> OwnerRecord:
        place = OwnerRecord(os.fspath(data["top"]), os.fspath(data["inner"]))
        return _from_format_1(place, data) if data["format"] == 1 else _from_format_2(place, data)

    with suppress(json_state.DamagedError):
        return json_state.read(path, convert, format=FORMAT)
    return None


def _from_format_1(place: OwnerRecord, data: dict[str, Any]) -> OwnerRecord:
    wide, fingerprint = WideIdentity.from_json(data), str(data["birthmark"])
    return place._replace(
        fingerprint=fingerprint,
        identity=wide.narrowed._replace(checkout="" if wide.remotes else fingerprint or place.top),
        remote=None,
        formerly=wide,
        upgraded=time.time(),
    )


def _from_format_2(place: OwnerRecord, data: dict[str, Any]) -> OwnerRecord:
    return place._replace(
        fingerprint=str(data["fingerprint"]),
        identity=Identity.from_json(data["identity"]),
        remote=None if data["remote"] is None else str(data["remote"]),
        head=str(data["head"]),
        separate=tuple(data["separate"]),
        told=tuple(data["told"]),
        formerly=WideIdentity.from_json(data["formerly"]),
        upgraded=float(data["upgraded"]),
    )


def _description_file(top: Path) -> Path:
    return git.git_folders(top)[1] / "description"


def _cloned_from(top: Path) -> str:
    first = reading.first_line(git.git_folders(top)[1] / "logs" / "HEAD")
    url = first.partition("\tclone: from ")[2]
    return url and (normalised_remote(url, top) or url).removesuffix("/.git")
