"""Installs gemmamem in a git clone: the hook scripts, the merge driver and the snapshot setting.

The scripts hold no path of this machine, because a team may track its hooks. In a shell script our
lines go at the top. They run the script again, under its own name, so that the user's part goes
first. Then they run gemmamem, which thus sees what a formatter has staged.
"""

import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gemmamem.context.snapshots import writer
from gemmamem.disk.git import git, git_path
from gemmamem.disk.paths import confined, is_inside, real
from gemmamem.disk.reading import read_text
from gemmamem.disk.writing import check_writable
from gemmamem.errors import FileError, RefusedError
from gemmamem.integrations.command_lines import is_program, program, shell_words
from gemmamem.integrations.git import clones
from gemmamem.integrations.git.hooks import merge_attributes
from gemmamem.integrations.marked_lines import MarkedLines
from gemmamem.integrations.steps import (
    Action,
    FileStep,
    Options,
    Receipt,
    Step,
    digest,
    lines_step,
    read_receipt,
    remove_receipt,
    write_receipt,
)
from gemmamem.integrations.toml_files import with_setting
from gemmamem.markdown.lines import unified_diff
from gemmamem.project.commit_guard import HUSKY, calls_us
from gemmamem.project.project import Project
from gemmamem.project.settings import PROJECT_FILE

HOOK_NAMES = (
    "pre-commit",
    "pre-merge-commit",
    "post-commit",
    "post-checkout",
    "post-merge",
    "post-rewrite",
)

COMMAND_KEY = "gemmamem.command"
_MOVED_SUFFIX = "-before-gemmamem"
_SHELL_SHEBANG = re.compile(r"#!.*[/ ](?:ba|da|z|k)?sh\b.*\n")

_SCRIPT = """\
if [ "${{GEMMAMEM_HOOK-}}" != {name} ]; then
  own=0
  case $0 in */*) me=$0 ;; *) me=./$0 ;; esac
  GEMMAMEM_HOOK={name} "$me" "$@" || own=$?
{stop}  gemmamem=$(git config --local {key}) || exit $own
  eval "set -- $gemmamem"
  # A gemmamem that is gone, or no longer starts, blocks nothing.
  if [ -x "$1" ] && ! "$@" hook {name} {arguments}&& "$@" --version >/dev/null 2>&1; then exit 1; fi
  exit $own
fi
unset GEMMAMEM_HOOK
"""
_RUN_MOVED_HOOK = """\
earlier="$(dirname "$0"){aside}/{name}"
[ -e "$earlier" ] || earlier="$0{aside}"
[ ! -x "$earlier" ] || exec "$earlier" "$@"
"""


def steps(project: Project, options: Options) -> list[Step]:
    top = project.repository
    if not top:
        raise RefusedError(f"{project.folder} is not in a git repository.")
    names = tuple(_relative_to_root(project, name) for name in options.snapshots)
    if names and project.root != top:
        raise RefusedError(
            f"Git's hooks see only the project at {top}, so set the snapshot up there."
        )
    hooks = _hooks_folder(top)
    setting = confined(project.root / PROJECT_FILE, project.root) if names else None
    # Husky rewrites its own scripts, and they call the team's.
    is_left_to_husky = is_inside(hooks, top / HUSKY) and (
        options.team or calls_us(top / HUSKY / "pre-commit")
    )
    scripts = () if is_left_to_husky else HOOK_NAMES
    return [
        ConfigStep(COMMAND_KEY, str),
        ConfigStep("merge.gemmamem.driver", _driver_command),
        lines_step(git_path(top, "info/attributes"), merge_attributes(project, names)),
        *(HookScript(hooks / name, _is_shared(top, hooks / name)) for name in scripts),
        *([snapshot_setting(project, setting, names)] if setting else []),
    ]


def notes(project: Project, options: Options) -> list[str]:
    assert project.repository
    said = []
    if options.snapshots:
        said.append(f"Commit {PROJECT_FILE}; that commit also writes the snapshot.")
        said.append("Each teammate then runs `gemmamem install git` once.")
    hooks = _hooks_folder(project.repository)
    if in_work_tree(project.repository, hooks) and HUSKY not in hooks.parts[-2:]:
        said.append(
            f"If the team tracks {project.show(hooks)}, commit all of its files or none. Our "
            "scripts do nothing for those who have not run `gemmamem install git`."
        )
    return said


def config_file(project: Project) -> Path:
    return real(git_path(project.root, "config"))


def config_value(project: Project, key: str) -> str:
    value = git(project.root, "config", "--local", "--get", key, ok=(0, 1))
    return os.fsdecode(value).removesuffix("\n")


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


def _relative_to_root(project: Project, name: str) -> str:
    path = Path(os.path.abspath(project.folder / name))
    writer.location(project, str(path))
    return path.relative_to(project.root).as_posix()


def _driver_command(command: str) -> str:
    """Return the merge driver's command, which falls back on git's merge if we are gone.

    With no driver at all, git would leave a conflict without markers and only our side.
    """
    ours = command.replace("%", "%%")
    return (
        f"if {ours} --version >/dev/null 2>&1; then {ours} hook merge %O %A %B %L; "
        "else git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B; fi"
    )


def snapshot_setting(project: Project, path: Path, names: tuple[str, ...]) -> FileStep:
    """Return the step that adds snapshots to the team's settings. `uninstall` leaves them."""

    def extended(listed: object) -> list[str]:
        listed = listed if isinstance(listed, list) else list(project.snapshots)
        listed.extend(name for name in dict.fromkeys(names) if name not in project.snapshots)
        return listed

    def add(text: str) -> str:
        is_done = set(names) <= set(project.snapshots)
        return text if is_done else with_setting(text, path, "snapshots", extended)

    return FileStep(path, add, lambda text, _: text)


class ConfigStep(NamedTuple):
    """Sets a key of git's config. `value_for` makes the value from the command that starts us."""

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
            clones.note(project)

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


class HookScript(NamedTuple):
    """Puts our lines into one hook script. A hook that cannot take them is moved aside."""

    path: Path
    shared: bool  # Other clones use this very script. It does nothing where we are not set up.

    def install(self, project: Project) -> Action | None:
        if not os.path.lexists(self.path) or self._is_shell_script():
            return self._step().install(project)

        def run() -> None:
            if os.path.lexists(self._moved):  # Another tool has overwritten our script since.
                spare = (Path(f"{self._moved}.{number}") for number in count(1))
                kept = self._moved.rename(next(p for p in spare if not os.path.lexists(p)))
                project.warn(f"The hook that {name} had replaced is kept as {kept.name}.")
            self.path.rename(self._moved)
            self._update_mirror()
            action = self._step().install(project)
            assert action
            action.run()

        name = project.show(self.path)
        summary = f"Wrote {name}, which first runs the hook that is now {self._moved.name}"
        return Action(summary, unified_diff("", self._step(moved=True).add(""), name), run)

    def uninstall(self, project: Project) -> Action | None:
        action = (
            self._step().uninstall(project) if self._is_shell_script() and not self.shared else None
        )
        if action is None or not os.path.lexists(self._moved):
            return action

        def run() -> None:
            action.run()
            if not os.path.lexists(self.path):
                self._moved.rename(self.path)
            self._update_mirror()

        return Action(f"Restored {project.show(self.path)}", action.diff, run)

    @property
    def _moved(self) -> Path:
        return self.path.with_name(self.path.name + _MOVED_SUFFIX)

    def _is_shell_script(self) -> bool:
        if self.path.is_symlink() or not self.path.is_file() or not os.access(self.path, os.X_OK):
            return False
        try:
            check_writable(self.path, "")
            return bool(_SHELL_SHEBANG.match(read_text(self.path) or ""))
        except FileError:  # A script that we cannot edit is moved aside, like a non-shell hook.
            return False

    def _step(self, *, moved: bool = False) -> FileStep:
        name = self.path.name
        content = _SCRIPT.format(
            name=name,
            key=COMMAND_KEY,
            stop='  [ "$own" = 0 ] || exit $own\n' if name.startswith("pre-") else "",
            arguments='"$what" ' if name == "post-rewrite" else "",
        )
        if name == "post-rewrite":
            content = content.replace("  own=0\n", '  own=0 what="${1-}"\n')
        if moved or os.path.lexists(self._moved):
            content += _RUN_MOVED_HOOK.format(name=name, aside=_MOVED_SUFFIX)
        lines, shebang = MarkedLines("#", content), "#!/bin/sh\n"
        return FileStep(
            self.path,
            lambda text: lines.add(text or shebang, at=1),
            lambda text, _: "" if lines.remove(text) == shebang != text else lines.remove(text),
            executable=True,
        )

    def _update_mirror(self) -> None:
        """Keep a folder of links in which a moved hook has its old name, depth and neighbours.

        A hook may rely on any of these. Without links, a hook runs under its new name.
        """
        hooks = self.path.parent
        mirror = hooks.with_name(hooks.name + _MOVED_SUFFIX)
        names = sorted(os.listdir(hooks), key=lambda name: name.endswith(_MOVED_SUFFIX))
        with suppress(OSError):
            if mirror.is_dir() and not mirror.is_symlink():
                for entry in mirror.iterdir():
                    if entry.is_symlink() or entry.name == ".gitignore":
                        entry.unlink()
                mirror.rmdir()
            if names and names[-1].endswith(_MOVED_SUFFIX):
                mirror.mkdir()
                (mirror / ".gitignore").write_text("*\n", encoding="utf-8")
                targets = {name.removesuffix(_MOVED_SUFFIX): name for name in names}
                for shown, name in targets.items():
                    if shown != ".gitignore":
                        (mirror / shown).symlink_to(Path("..", hooks.name, name))
