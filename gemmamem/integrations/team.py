"""The steps of `init --team`, which change the files that a team commits."""

import re
from collections.abc import Iterator
from pathlib import Path

from gemmamem.disk import git
from gemmamem.disk.paths import confined, real
from gemmamem.errors import FileError, RefusedError
from gemmamem.integrations.git.install import COMMAND_KEY, HOOK_NAMES, snapshot_setting
from gemmamem.integrations.json_files import JsonObject, json_step
from gemmamem.integrations.steps import FileStep
from gemmamem.integrations.toml_files import with_setting
from gemmamem.markdown.lines import BOM, leading_bom, line_ending, split_lines, with_paragraph
from gemmamem.project.commit_guard import FRAMEWORK_CONFIG, HUSKY
from gemmamem.project.gemini_settings import DEFAULT_NAME
from gemmamem.project.project import Project
from gemmamem.project.settings import PROJECT_FILE

_AGENTS, _GEMINI_SETTINGS = "AGENTS.md", ".gemini/settings.json"
_HUSKY_LINES = """\
# Stops credentials in memory files, and keeps snapshots fresh, for those who have gemmamem.
own=$? gemmamem=$(git config --local {key} || echo gemmamem)
if eval "$gemmamem --version" >/dev/null 2>&1; then
  eval "$gemmamem hook {name} \\"\\$@\\"" || exit
fi
(exit $own)
"""
_FRAMEWORK_ENTRY = """\
- repo: local
  hooks:
    - id: gemmamem
      name: gemmamem
      entry: >-
        sh -c 'g=$(git config --local gemmamem.command || echo gemmamem);
        eval "$g --version" >/dev/null 2>&1 || exit 0; eval "$g hook pre-commit-framework"'
      language: system
      always_run: true
      pass_filenames: false
"""


def steps(project: Project) -> dict[str, list[FileStep]]:
    """Return the steps, by what they are for."""
    root = project.root
    if project.repository != root:
        raise RefusedError("A team is set up in a git repository, and for its top folder.")
    settings = confined(root / PROJECT_FILE, root)
    found = _home_of_memories(project, settings)
    found["Insert them sorted, so that branches merge"] = [_sorting_step(settings)]
    if (root / HUSKY).is_dir():
        found["Add our hooks to husky's"] = list(_husky_steps(root))
    if (root / FRAMEWORK_CONFIG).is_file():
        found["Add our hook to pre-commit's"] = [
            _framework_step(confined(root / FRAMEWORK_CONFIG, root))
        ]
    return found


def _home_of_memories(project: Project, settings: Path) -> dict[str, list[FileStep]]:
    """Return the step that puts the team's memories in `AGENTS.md`, unless they get there."""
    root = project.root
    agents, gemini = root / _AGENTS, root / DEFAULT_NAME
    is_named = _AGENTS in (project.project_gemini.names or ())
    if is_named or project.snapshots or real(agents) == real(gemini):
        return {}
    # A file that git ignores would not reach the others, and may hold settings of the user's own.
    can_be_named = not git.ignored(root, [root / _GEMINI_SETTINGS])
    if can_be_named and (_AGENTS in project.names or (agents.is_file() and not gemini.exists())):
        return {f"Save the team's memories in {_AGENTS}": [_file_name_step(project)]}
    if _AGENTS in project.names or agents.is_symlink():
        project.warn(f"{_AGENTS} cannot be a snapshot: it is a link, or a memory file of yours.")
        return {}
    return {
        f"Keep a snapshot of the team's memories in {_AGENTS}": [
            snapshot_setting(project, settings, (_AGENTS,))
        ]
    }


def _keep(text: str, _: object) -> str:
    """`uninstall` leaves the team's files to the team."""
    return text


def _file_name_step(project: Project) -> FileStep:
    def add(data: JsonObject) -> None:
        data.setdefault("context", {})["fileName"] = [
            _AGENTS,
            *(project.project_gemini.names or ()),
        ]

    path = confined(project.root / _GEMINI_SETTINGS, project.root)
    return json_step(path, add, lambda *_: None)


def _sorting_step(path: Path) -> FileStep:
    def add(text: str) -> str:
        return with_setting(text, path, "insert", lambda _: "sorted")

    return FileStep(path, add, _keep)


def _husky_steps(root: Path) -> Iterator[FileStep]:
    for name in HOOK_NAMES:
        lines = _HUSKY_LINES.format(key=COMMAND_KEY, name=name)

        def add(text: str, lines: str = lines) -> str:
            """Ours go as late as they can, to see what a formatter has staged."""
            if "gemmamem" in text:
                return text
            if leaving := re.search(r"(?m)^(?:exit\b|exec +[^\s\d<>])", text):
                return text[: leaving.start()] + lines + text[leaving.start() :]
            return with_paragraph(text, lines, "\n")

        yield FileStep(confined(root / HUSKY / name, root), add, _keep, executable=True)


def _framework_step(path: Path) -> FileStep:
    def add(text: str) -> str:
        if "gemmamem" in text:
            return text
        import yaml

        lines = split_lines(text.removeprefix(BOM))
        try:
            fields = getattr(yaml.compose("".join(lines)), "value", ())
            [repos] = (value for key, value in fields if key.value == "repos")
            if repos.flow_style or not isinstance(repos, yaml.SequenceNode):
                raise ValueError
        except (yaml.YAMLError, ValueError, AttributeError, TypeError):
            cause = (
                f"has no list of repos that can be added to. Add this yourself:\n{_FRAMEWORK_ENTRY}"
            )
            raise FileError(path, cause) from None
        indent = re.findall("^ *", lines[repos.start_mark.line])[0]
        ending = line_ending(lines)
        end = repos.end_mark.line + bool(repos.end_mark.column)
        above = "".join(lines[:end])
        entry = "".join(f"{indent}{line}{ending}" for line in _FRAMEWORK_ENTRY.splitlines())
        gap = "" if above.endswith(("\n", "\r")) else ending
        return leading_bom(text) + above + gap + entry + "".join(lines[end:])

    return FileStep(path, add, _keep)
