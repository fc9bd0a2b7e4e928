"""The `gemmamem` entry among an agent's MCP servers, which the user may have written first."""

import json
from collections.abc import Mapping
from typing import Any

from gemmamem.agents.hosts.description import Host
from gemmamem.disk.reading import read_bytes
from gemmamem.integrations.command_lines import command_and_arguments, is_program, program
from gemmamem.integrations.receipts import Receipt

Entry = dict[str, Any]


def ours(host: Host) -> Entry:
    return host.server.entry([*program(), "mcp"])


def is_ours(host: Host, entry: Entry, receipt: Receipt) -> bool:
    """Tell whether an `install` wrote `entry`.

    Unless the receipt says what the user had, an entry with any setting of theirs is theirs.
    """
    words = command_and_arguments(entry)
    start = words[: words.index("mcp")] if "mcp" in words else words
    if not is_program(start):
        return False
    if receipt.is_complete:
        return True
    was_installed = bool(receipt.after) or start == program() or _hooks_call(host, start[0])
    return was_installed and _adds_nothing(entry, host.server.entry([*start, "mcp"]))


def _adds_nothing(entry: Entry, current: Entry) -> bool:
    """An earlier release may have written fewer settings, or fewer items in a list."""
    for key, value in entry.items():
        wanted = current.get(key)
        if isinstance(value, list) and isinstance(wanted, list):
            if any(item not in wanted for item in value):
                return False
        elif value != wanted:
            return False
    return True


def _hooks_call(host: Host, path: str) -> bool:
    hooks = read_bytes(host.hooks.file()) if host.hooks else None
    spelled = json.dumps(path, ensure_ascii=False)[1:-1]
    return spelled in (hooks or b"").decode(errors="replace")


def given_back(host: Host, entry: Entry, earlier: Mapping[str, Any] | None) -> Entry:
    """Return our `entry` with the `earlier` values of the keys that we set, or {} if it is new."""
    if not earlier:
        return {}
    keys = ours(host).keys()
    theirs = {key: value for key, value in entry.items() if key not in keys}
    return {key: value for key, value in earlier.items() if key in keys or key in theirs} | theirs
