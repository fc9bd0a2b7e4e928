"""Git: the hooks, the merge driver and the snapshot setting of one clone."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gemmamem.context.snapshots import writer
from gemmamem.disk.git import git, git_path, literal
from gemmamem.disk.paths import confined, is_inside, real
from gemmamem.errors import FileError, RefusedError
from gemmamem.integrations.command_lines import is_program, program, quoted_words, shell_words
from gemmamem.integrations.git.scripts import COMMAND_KEY, HookScript
from gemmamem.integrations.steps import (
    Action,
    FileStep,
    Lines,
    Options,
    Receipt,
    Step,
    digest,
    read_receipt,
    remove_receipt,
    write_receipt,
)
from gemmamem.markdown.lines import BOM, leading_bom
from gemmamem.project.files import archive_name
from gemmamem.project.project import Project
from gemmamem.project.settings import PROJECT_FILE

HOOKS = (
    "pre-commit",
    "pre-merge-commit",
    "post-commit",
    "post-checkout",
    "post-merge",
    "post-rewrite",
)


class Config(NamedTuple):
    """A key of git's config. `value_for` makes its value from the command that starts us."""

    key: str
    value_for: Callable[[str], str]

    def install(self, project: Project) -> Action | None:
        old, new = config_value(project, self.key), self.value_for(shlex.join(program()))
        if old == new:
            return None

        def run() -> None:
            if not old:
                remove_receipt(project.home, self._place(project))
            elif not self._is_ours(old):
                write_receipt(project.home, self._place(project), Receipt(old, True, digest(new)))
            self._set(project, new)

        return Action(f"Set {self.key} in git's config", self._diff(new), run)

    def uninstall(self, project: Project) -> Action | None:
        if not self._is_ours(config_value(project, self.key)):
            return None
        before = read_receipt(project.home, self._place(project)).before

        def run() -> None:
            self._set(project, before)
            remove_receipt(project.home, self._place(project))

        done = f"Restored {self.key} in" if before else f"Removed {self.key} from"
        return Action(f"{done} git's config", self._diff(before), run)

    def _is_ours(self, value: str) -> bool:
        pattern = re.escape(self.value_for("PROGRAM")).replace("PROGRAM", "(.+)")
        found = re.fullmatch(pattern, value)
        return bool(found and is_program(shell_words(found[1].replace("%%", "%"))))

    def _set(self, project: Project, value: str | None) -> None:
        change = ("--replace-all", self.key, value) if value else ("--unset-all", self.key)
        git(project.root, "config", "--local", *change)

    def _diff(self, value: str | None) -> str:
        if value:
            return f"+ git config {self.key} {shlex.quote(value)}\n"
        return f"- git config {self.key}\n"

    def _place(self, project: Project) -> str:
        return f"{config_file(project)} {self.key}"


def config_value(project: Project, key: str) -> str:
    value = git(project.root, "config", "--local", "--get", key, ok=(0, 1))
    return os.fsdecode(value).removesuffix("\n")


def _driver(command: str) -> str:
    """With no driver at all, git would leave a conflict without markers and only our side."""
    ours = command.replace("%", "%%")
    return (
        f"if {ours} --version >/dev/null 2>&1; then {ours} hook merge %O %A %B %L; "
        "else git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B; fi"
    )


def steps(project: Project, options: Options) -> list[Step]:
    top = project.repository
    if not top:
        raise RefusedError(f"{project.folder} is not in a git repository.")
    names = tuple(_from_root(project, name) for name in options.snapshots)
    if names and project.root != top:
        raise RefusedError(
            f"Git's hooks see only the project at {top}, so set the snapshot up there."
        )
    hooks = _hooks_folder(top)
    setting = confined(project.root / PROJECT_FILE, project.root) if names else None
    return [
        Config(COMMAND_KEY, str),
        Config("merge.gemmamem.driver", _driver),
        attributes(project, names).step(git_path(top, "info/attributes")),
        *(HookScript(hooks / name, _is_shared(top, hooks / name)) for name in HOOKS),
        *([_snapshot_setting(project, setting, names)] if setting else []),
    ]


def notes(project: Project, options: Options) -> list[str]:
    assert project.repository
    said = []
    if options.snapshots:
        said.append(f"Commit {PROJECT_FILE}; that commit also writes the snapshot.")
        said.append("Each teammate then runs `gemmamem install git` once.")
    if in_work_tree(project.repository, hooks := _hooks_folder(project.repository)):
        said.append(
            f"If the team tracks {project.show(hooks)}, commit all of its files or none. Our "
            "scripts do nothing for those who have not run `gemmamem install git`."
        )
    return said


def config_file(project: Project) -> Path:
    return real(git_path(project.root, "config"))


def in_work_tree(top: Path, path: Path) -> bool:
    return is_inside(path, top) and not is_inside(path, top / ".git")


def _hooks_folder(top: Path) -> Path:
    hooks = Path(os.path.abspath(git_path(top, "hooks")))
    if hooks.exists() and not hooks.is_dir():
        raise RefusedError(f"core.hooksPath is {hooks}, which is no folder, so git runs no hooks.")
    return confined(hooks, top) if in_work_tree(top, hooks) else hooks


def _is_shared(top: Path, script: Path) -> bool:
    """Tell whether our lines are committed, or serve all the user's repositories."""
    if in_work_tree(top, script):
        committed = git(top, "show", f"HEAD:{script.relative_to(top).as_posix()}", ok=(0, 128))
        return b"gemmamem:begin" in committed
    scope = git(top, "config", "--show-scope", "--get", "core.hooksPath", ok=(0, 1))
    return scope.startswith((b"global", b"system"))


def attributes(project: Project, new_snapshots: tuple[str, ...] = ()) -> Lines:
    """Return the lines that hand our files to the merge driver."""
    assert project.repository
    patterns = [literal(name) for name in (*project.names, *map(archive_name, project.names))]
    for name in (*project.snapshots, *new_snapshots):
        path = writer.location(project, name).relative_to(project.repository)
        patterns.append("/" + literal(path.as_posix()))
    spelled = (quoted_words([p])[0] if re.search(r'[\s"]', p) else p for p in patterns)
    return Lines("#", "".join(f"{pattern} merge=gemmamem\n" for pattern in dict.fromkeys(spelled)))


def _from_root(project: Project, name: str) -> str:
    path = Path(os.path.abspath(project.folder / name))
    writer.location(project, str(path))
    return path.relative_to(project.root).as_posix()


def _snapshot_setting(project: Project, path: Path, names: tuple[str, ...]) -> FileStep:
    """The setting belongs to the team, so `uninstall` leaves it."""

    def add(text: str) -> str:
        import tomlkit

        known = project.snapshots
        if set(names) <= set(known):
            return text
        try:
            document = tomlkit.parse(text.removeprefix(BOM))
        except ValueError:
            raise FileError(path, "is not valid TOML. Mend it and try again.") from None
        key = next((key for key in document if key.lower() == "snapshots"), "snapshots")
        if not isinstance(document.get(key), list):
            document[key] = list(known)
        listed = document[key]
        assert isinstance(listed, list)
        listed.extend(name for name in dict.fromkeys(names) if name not in known)
        return leading_bom(text) + tomlkit.dumps(document)

    return FileStep(path, add, lambda text, _: text)
