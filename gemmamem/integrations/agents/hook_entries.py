"""Our entries among an agent's hooks. They replace those by which the user called us before."""

import os
import shlex

from gemmamem.agents.hosts.description import END, SYNC_ONLY, Host, is_our_hook
from gemmamem.integrations.command_lines import is_program, program, shell_words
from gemmamem.integrations.json_files import Data, json_step, own_json
from gemmamem.integrations.steps import FileStep, Options, Receipt
from gemmamem.project.gemini_settings import dig, parse_json


def hooks_step(host: Host, options: Options) -> FileStep:
    """Add our hook for each event."""
    assert host.hooks
    if host.hooks.layout == "list":
        return _list_step(host)
    path, events = host.hooks.file(), host.hooks.events

    def add(data: Data) -> None:
        hooks = data.setdefault("hooks", {})
        wanted = dict.fromkeys(events, _hook(host)) | _at_end(host, options, hooks.get(END, []))
        for event, hook in wanted.items():
            ours = {"hooks": [hook]}
            if ours not in (groups := hooks.get(event, [])):
                others = (_without(group, _calling_us(host, group)) for group in groups)
                hooks[event] = [*(group for group in others if group is not None), ours]

    def remove(data: Data, earlier: Data, receipt: Receipt) -> None:
        hooks = data.get("hooks", {})
        for event in (*events, END):
            groups = hooks.get(event, [])
            others = (_without(group, _installed(host, group, receipt)) for group in groups)
            if (kept := [group for group in others if group is not None]) != groups:
                hooks[event] = _given_back(host, kept, dig(earlier, "hooks", event) or [])
                if not hooks[event]:
                    del hooks[event]
                if not hooks:
                    del data["hooks"]

    step = json_step(path, add, remove)

    def remove_with_file(text: str, receipt: Receipt) -> str:
        rest = step.remove(text, receipt)
        return rest if parse_json(rest, path) else ""

    return step._replace(remove=remove_with_file) if host.as_extension else step


def _at_end(host: Host, options: Options, groups: list[Data]) -> dict[str, Data]:
    """A hook that extracts, once asked for, is kept up to date."""
    assert host.hooks
    commands = (str(hook["command"]) for group in groups for hook in _calling_us(host, group))
    if (options.extract and host.hooks.extracts) or any(SYNC_ONLY not in c for c in commands):
        return {END: _hook(host)}
    return {END: _hook(host, SYNC_ONLY)} if host.hooks.syncs else {}


def _list_step(host: Host) -> FileStep:
    assert host.hooks

    def is_ours(data: Data, receipt: Receipt) -> bool:
        hooks = [hook for listed in data.get("hooks", {}).values() for hook in listed]
        installed = _installed(host, {"hooks": hooks}, receipt)
        return bool(installed) and (receipt.is_complete or installed == hooks)

    hooks = {event: [_hook(host)] for event in host.hooks.events}
    return own_json(host.hooks.file(), {"version": 1, "hooks": hooks}, is_ours)


def _hook(host: Host, *more: str) -> Data:
    """An exit code of 2 or 127, as from a program that was removed, would block the prompt."""
    assert host.hooks
    words = [*program(), "hook", host.name, *more]
    command = f"{shlex.join(words)} || true"
    if os.name == "nt" and host.hooks.powershell:
        command = "& " + " ".join("'" + w.replace("'", "''") + "'" for w in words) + "; exit 0"
    entry = {"type": "command", "command": command, "timeout": host.hooks.timeout}
    return entry | dict(host.hooks.options)


def _calling_us(host: Host, group: Data) -> list[Data]:
    return [hook for hook in group.get("hooks", []) if is_our_hook(hook, host.name)]


def _installed(host: Host, group: Data, receipt: Receipt) -> list[Data]:
    """Return the hooks that an `install` wrote.

    Unless the receipt says what the user had, a hook with any setting of theirs is theirs.
    """

    def is_installed(hook: Data) -> bool:
        command = str(hook["command"])
        start = [word for word in shell_words(command) if word != SYNC_ONLY][:-2]
        if not command.endswith((" || true", "; exit 0")) or not is_program(start):
            return False
        ours = _hook(host) | {"command": command}
        return receipt.is_complete or (len(group) == 1 and hook.items() <= ours.items())

    return list(filter(is_installed, _calling_us(host, group)))


def _without(group: Data, hooks: list[Data]) -> Data | None:
    """Return the group less these hooks, or None if they were all that it had."""
    if not hooks:
        return group
    rest = [hook for hook in group["hooks"] if hook not in hooks]
    return group | {"hooks": rest} if rest else None


def _given_back(host: Host, groups: list[Data], earlier: list[Data]) -> list[Data]:
    """Return an event's `groups` with the hooks of the `earlier` ones that ours had replaced."""
    present = [hook for group in groups for hook in group.get("hooks", [])]
    groups = groups.copy()
    for position, group in enumerate(earlier):
        if replaced := [hook for hook in _calling_us(host, group) if hook not in present]:
            if (rest := _without(group, replaced)) and rest in groups:
                groups[groups.index(rest)] = group
            else:
                groups.insert(position, group | {"hooks": replaced})
    return groups
