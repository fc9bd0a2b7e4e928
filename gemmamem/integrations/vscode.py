"""A VS Code task that starts the watcher when the project's folder opens."""

from pathlib import Path
from typing import Any

from gemmamem.disk.paths import confined
from gemmamem.integrations.json_files import json_step
from gemmamem.integrations.steps import Options, Step, program
from gemmamem.places.project import Project

LABEL = "gemmamem: watch"


def steps(project: Project, options: Options) -> list[Step]:
    command, *arguments = program()
    if Path.home() in Path(command).parents:  # The file is often committed.
        command = "${userHome}/" + Path(command).relative_to(Path.home()).as_posix()
    task = {
        "label": LABEL,
        "type": "process",
        "command": command,
        "args": [*arguments, "watch"],
        "isBackground": True,
        "problemMatcher": [],
        "presentation": {"reveal": "silent"},
        "runOptions": {"runOn": "folderOpen"},
    }

    def remove(data: dict[str, Any]) -> None:
        if "tasks" in data:
            data["tasks"] = [other for other in data["tasks"] if other.get("label") != LABEL]

    def add(data: dict[str, Any]) -> None:
        if task not in data.get("tasks", []):
            remove(data)
            data.setdefault("version", "2.0.0")
            data.setdefault("tasks", []).append(task)

    path = confined(project.root / ".vscode" / "tasks.json", project.root, ".vscode/tasks.json")
    return [json_step(path, add, remove)]


def notes(project: Project, options: Options) -> list[str]:
    return ['VS Code asks once whether to allow automatic tasks; choose "Allow".']
