"""Installs a VS Code task that starts the watcher when the project's folder opens."""

from pathlib import Path

from gemmamem.disk.paths import confined
from gemmamem.integrations.command_lines import command_and_arguments, is_program, program
from gemmamem.integrations.json_files import JsonObject, json_step
from gemmamem.integrations.steps import Options, Receipt, Step
from gemmamem.project.project import Project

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

    def add(data: JsonObject) -> None:
        if task not in (tasks := data.get("tasks", [])):
            data.setdefault("version", "2.0.0")
            data["tasks"] = [*(other for other in tasks if other.get("label") != LABEL), task]

    def is_ours(other: JsonObject, receipt: Receipt) -> bool:
        """Tell whether an `install` wrote the task.

        Unless the receipt says what the user had, a task with a setting of theirs is theirs.
        """
        if other.get("label") != LABEL or not is_program(program_of(other)):
            return False
        return receipt.is_complete or other | {"command": command, "args": task["args"]} == task

    def remove(data: JsonObject, earlier: JsonObject, receipt: Receipt) -> None:
        tasks = data.get("tasks", [])
        if (kept := [other for other in tasks if not is_ours(other, receipt)]) != tasks:
            for position, other in enumerate(earlier.get("tasks", [])):
                if other.get("label") == LABEL and other not in kept:
                    kept.insert(position, other)
            data["tasks"] = kept

    path = confined(project.root / ".vscode" / "tasks.json", project.root, ".vscode/tasks.json")
    return [json_step(path, add, remove)]


def program_of(task: JsonObject) -> list[str]:
    """Return the words by which `task` starts gemmamem."""
    words = command_and_arguments(task)[:-1]
    return [word.replace("${userHome}", str(Path.home())) for word in words]


def notes(project: Project, options: Options) -> list[str]:
    return ['VS Code asks once whether to allow automatic tasks; choose "Allow".']
