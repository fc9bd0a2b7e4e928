"""The hook scripts. They hold no path of this machine, because a team may track its hooks.

In a shell script our lines go at the top. They run the script again, under its own name, so that
the user's part goes first. Then they run gemmamem, which thus sees what a formatter has staged.
"""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gemmamem.disk.reading import read_text
from gemmamem.disk.writing import check_writable
from gemmamem.errors import FileError
from gemmamem.integrations.steps import Action, FileStep, Lines
from gemmamem.markdown.lines import unified_diff
from gemmamem.project.project import Project

COMMAND_KEY = "gemmamem.command"
_ASIDE = "-before-gemmamem"
_SHELL = re.compile(r"#!.*[/ ](?:ba|da|z|k)?sh\b.*\n")

_LINES = """\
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
_FORWARD = """\
earlier="$(dirname "$0"){aside}/{name}"
[ -e "$earlier" ] || earlier="$0{aside}"
[ ! -x "$earlier" ] || exec "$earlier" "$@"
"""


class HookScript(NamedTuple):
    path: Path
    shared: bool  # Other clones use this very script. It does nothing where we are not set up.

    def install(self, project: Project) -> Action | None:
        if not os.path.lexists(self.path) or self._is_shell_script():
            return self._step().install(project)

        def run() -> None:
            if os.path.lexists(self._aside):  # Another tool has overwritten our script since.
                spare = (Path(f"{self._aside}.{number}") for number in count(1))
                kept = self._aside.rename(next(p for p in spare if not os.path.lexists(p)))
                project.warn(f"The hook that {name} had replaced is kept as {kept.name}.")
            self.path.rename(self._aside)
            self._mirror()
            action = self._step().install(project)
            assert action
            action.run()

        name = project.show(self.path)
        summary = f"Wrote {name}, which first runs the hook that is now {self._aside.name}"
        return Action(summary, unified_diff("", self._step(moved=True).add(""), name), run)

    def uninstall(self, project: Project) -> Action | None:
        action = (
            self._step().uninstall(project) if self._is_shell_script() and not self.shared else None
        )
        if action is None or not os.path.lexists(self._aside):
            return action

        def run() -> None:
            action.run()
            if not os.path.lexists(self.path):
                self._aside.rename(self.path)
            self._mirror()

        return Action(f"Restored {project.show(self.path)}", action.diff, run)

    @property
    def _aside(self) -> Path:
        return self.path.with_name(self.path.name + _ASIDE)

    def _is_shell_script(self) -> bool:
        if self.path.is_symlink() or not self.path.is_file() or not os.access(self.path, os.X_OK):
            return False
        try:
            check_writable(self.path, "")
            return bool(_SHELL.match(read_text(self.path) or ""))
        except FileError:  # A script that we cannot edit is moved aside, like a non-shell hook.
            return False

    def _step(self, *, moved: bool = False) -> FileStep:
        name = self.path.name
        content = _LINES.format(
            name=name,
            key=COMMAND_KEY,
            stop='  [ "$own" = 0 ] || exit $own\n' if name.startswith("pre-") else "",
            arguments='"$what" ' if name == "post-rewrite" else "",
        )
        if name == "post-rewrite":
            content = content.replace("  own=0\n", '  own=0 what="${1-}"\n')
        if moved or os.path.lexists(self._aside):
            content += _FORWARD.format(name=name, aside=_ASIDE)
        lines, shebang = Lines("#", content), "#!/bin/sh\n"
        return FileStep(
            self.path,
            lambda text: lines.add(text or shebang, at=1),
            lambda text, _: "" if lines.remove(text) == shebang != text else lines.remove(text),
            executable=True,
        )

    def _mirror(self) -> None:
        """Keep a folder of links in which a moved hook has its old name, depth and neighbours.

        A hook may rely on any of these. Without links, a hook runs under its new name.
        """
        hooks = self.path.parent
        mirror = hooks.with_name(hooks.name + _ASIDE)
        names = sorted(os.listdir(hooks), key=lambda name: name.endswith(_ASIDE))
        with suppress(OSError):
            if mirror.is_dir() and not mirror.is_symlink():
                for entry in mirror.iterdir():
                    if entry.is_symlink() or entry.name == ".gitignore":
                        entry.unlink()
                mirror.rmdir()
            if names and names[-1].endswith(_ASIDE):
                mirror.mkdir()
                (mirror / ".gitignore").write_text("*\n", encoding="utf-8")
                for shown, name in {n.removesuffix(_ASIDE): n for n in names}.items():
                    if shown != ".gitignore":
                        (mirror / shown).symlink_to(Path("..", hooks.name, name))
