"""Which private folders are a project's: those of its repository, wherever that has been.

No file is ever moved, so history stays true. What changes is the marker by which Gemini CLI
finds a folder, and the deed that names its repository.
"""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.git import GitError
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import is_inside, lineage
from gemmamem.errors import FileError
from gemmamem.places import checkouts, deeds, private
from gemmamem.places.deeds import Deed
from gemmamem.places.identity import Identity
from gemmamem.places.project import Project, marked


class Repair(NamedTuple):
    slug: str
    deed: Deed
    marker: Path | None = None
    news: str = ""


class Survey:
    """Every private folder, judged from one project. Making a survey changes nothing."""

    def __init__(self, project: Project, slugs: dict[Path, str], claimed: str = "") -> None:
        self.project, self.slugs = project, slugs
        self.top = project.repository or project.root
        self.main = private.main_worktree(self.top)
        self.ours: dict[str, Path] = {}  # For each slug, the folder here that it applies in.
        self.repairs: list[Repair] = []
        self.failure: GitError | None = None
        self._tmp = project.home.gemini / "tmp"
        self._tops = dict.fromkeys([self.top, self.main])
        self._free: set[Path] = set()
        elsewhere = []
        for owner, slug in slugs.items():
            top = self._top_of(owner)
            try:
                deed = deeds.read(os.path.join(self._tmp, slug))
            except FileError as error:
                if top:
                    project.warn(f"{error} The private memories beside it are left out.")
                continue
            if top and owner != self._nowhere(slug):
                used = deed or slug == claimed or self._has_files(slug)
                if not used or self._is_nested(owner, top):
                    self.ours[slug] = self.top / owner.relative_to(top)
                # A repository may have moved up, so that its old path now lies inside it.
                elif not (deed and owner != top / deed.inner and self._is_ours(deed)):
                    self._judge_here(slug, owner, top, deed)
            if deed and slug not in self.ours:
                elsewhere.append((slug, owner, deed))
        for slug, owner, deed in elsewhere if project.repository else ():
            if self._is_ours(deed):
                self._follow(slug, owner, deed)

    def _top_of(self, folder: Path) -> Path | None:
        return next((top for top in self._tops if is_inside(folder, top)), None)

    def _has_files(self, slug: str) -> bool:
        try:
            return bool(os.listdir(self._tmp / slug / "memory"))
        except OSError:
            return False

    @cached_property
    def _birthmark(self) -> str:
        return checkouts.birthmark(self.top) if self.project.repository else ""

    @cached_property
    def _identity(self) -> Identity:
        project = self.project
        try:
            if project.repository:
                return checkouts.identity_at(project.home, self.top, remember=bool(project.tell))
        except GitError as error:
            self.failure = error
        return Identity()

    def _is_ours(self, deed: Deed) -> bool:
        if deed.birthmark and deed.birthmark == self._birthmark:
            return True
        return bool(deed.identity) and deed.identity.matches(self._identity)

    def _is_nested(self, folder: Path, top: Path) -> bool:
        """Tell whether `folder` is left to another project below `top` to judge."""
        if folder == top:
            return False
        between = lineage(folder)[: len(folder.parts) - len(top.parts)]
        return not self.project.scannable or bool(marked(between, (".git",)))

    def _nowhere(self, slug: str) -> Path:
        """A marker that names no folder, so that Gemini CLI loads the memories in none."""
        return self._tmp / slug / "set-aside"

    def _file(self, slug: str) -> str:
        return self.project.show(private.memory_file(self.project.home, slug))

    def _deed(self, top: Path, inner: str, old: Deed | None) -> Deed:
        """A shallow clone has no first commit and a copy may have no remote: keep the old ones."""
        now, then = self._identity, old.identity if old else Identity()
        known = Identity(now.remotes or then.remotes, now.first_commits or then.first_commits)
        return Deed(str(top), inner, self._birthmark, known)

    def _judge_here(self, slug: str, owner: Path, top: Path, deed: Deed | None) -> None:
        """Judge a private folder whose marker names a path in this project."""
        if deed is None or not deed.identity or self._is_ours(deed):
            inner = owner.relative_to(top).as_posix()
            self.ours[slug] = self.top / inner
            if self.project.repository and (new := self._deed(top, inner, deed)) != deed:
                self.repairs.append(Repair(slug, new))
        elif self.failure:
            self.project.warn(
                f"{self._file(slug)} is left out: it may be another repository's. {self.failure}"
            )
        elif self.project.repository or os.path.isdir(owner):
            news = (
                f"The private memories in {self._file(slug)} are of another repository that was "
                f"at {deed.top}. They are set aside, and come back wherever it does. "
                "If Gemini CLI is running here, it has loaded them: start it again."
            )
            self.repairs.append(Repair(slug, deed, self._nowhere(slug), news))
            self._free.add(owner)

    def _follow(self, slug: str, owner: Path, deed: Deed) -> None:
        """Take in a private folder of this repository that was made at another path."""
        self.ours[slug] = self.top / deed.inner
        old, aside = Path(deed.top), owner == self._nowhere(slug)
        if (
            not aside
            and os.path.exists(old / ".git")
            and checkouts.birthmark(old) == deed.birthmark
        ):
            return  # That clone is still there, and both use it.
        marker = self.main / deed.inner
        taken = marker in self.slugs and marker not in self._free
        taken = taken or any(repair.marker == marker for repair in self.repairs)
        if taken or self._is_nested(marker, self.main):
            if aside:
                return
            marker = self._nowhere(slug)  # Gemini CLI keeps the folder that has its chats here.
        news = (
            f"The private memories in {self._file(slug)} have followed this repository here. "
            f"It was last seen at {deed.top}."
        )
        self.repairs.append(Repair(slug, self._deed(self.main, deed.inner, deed), marker, news))

    def repair(self, tell: Callable[[str], None]) -> None:
        """The caller holds the lock of `tmp`. What a crash leaves undone, the next survey finds."""
        for slug, deed, marker, news in self.repairs:
            if marker:
                private.mark(self.project.home, slug, marker)
            deeds.write(self._tmp / slug, deed)
            if news and self._has_files(slug):
                tell(news)


def folders(project: Project, slugs: dict[Path, str]) -> dict[str, Path]:
    """Return the project's slugs, each with the folder that its memories apply in."""
    home = project.home
    survey = Survey(project, slugs)
    if survey.repairs and project.tell:
        try:
            with locked(home.gemini / "tmp"):
                survey = Survey(project, private.slugs(home))
                survey.repair(project.tell)
        except FileError as error:
            if any(repair.marker for repair in survey.repairs):
                project.warn(f"{error} Gemini CLI may load the wrong private memories here.")
    return survey.ours


def slug_for(project: Project, *, claim: bool, inner: str = ".") -> str:
    """Return the slug that takes the project's new memories. `claim` marks it as the project's."""
    home = project.home
    if not claim:
        return _own_slug(Survey(project, private.slugs(home)), inner)[0]
    with locked(home.gemini / "tmp"):
        private.hide_from_git(home, project.tell or project.warn)
        survey = Survey(project, private.slugs(home))
        slug, owner = _own_slug(survey, inner)
        survey.repair(project.tell or project.warn)
        if not private.memory_file(home, slug).exists():
            private.mark(home, slug, owner)
            Survey(project, {owner: slug}, claimed=slug).repair(project.warn)
    return slug


def deed_now(project: Project, slug: str) -> Deed | None:
    """Return the deed that a private folder of this project has once it is brought up to date."""
    slugs = private.slugs(project.home)
    repairs = Survey(project, slugs).repairs
    folders(project, slugs)
    return next((repair.deed for repair in repairs if repair.slug == slug), None)


def _own_slug(survey: Survey, inner: str) -> tuple[str, Path]:
    owner = survey.main / survey.project.root.relative_to(survey.top) / inner
    markers = {slug: path for path, slug in survey.slugs.items()}
    markers |= {repair.slug: repair.marker for repair in survey.repairs if repair.marker}
    slug = next((slug for slug, path in markers.items() if path == owner), None)
    if slug is None:
        return private.free_slug(survey.project.home, owner, markers), owner
    if slug not in survey.ours:
        file = private.memory_file(survey.project.home, slug)
        raise FileError(file, "may be another repository's, so nothing is saved to it.")
    return slug, owner
