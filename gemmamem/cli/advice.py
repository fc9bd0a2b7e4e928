"""What the command line adds to an error: the flag or the command that helps."""

import shlex
from collections import defaultdict

from gemmamem.errors import GemmamemError, Remedy

ADVICE: dict[Remedy, str] = {
    "allow-secret": "If it is no secret, use --allow-secret.",
    "one-destination": "Give one of --scope, --for, --target and --user.",
    "folder-to-create": "--create needs --for PATH, to say in which folder.",
    "no-target": "To have the file chosen for you, use --for PATH (with --create to make one).",
    "one-to-clear": "Give one of --scope, --target and --user.",
    "name-user": "Say whose with --user.",
    "pick-file": "Pick one with --in FILE (or FILE:LINE).",
    "pick-change": "Pick one with `gemmamem undo CHANGE`.",
    "drop-this": "To take this one out, run `gemmamem {verb} {id}{whose}`.",
    "delete-instead": "Run `gemmamem delete {id}{whose}`.",
    "send-loss": "If you meant to lose that on every machine, run `gemmamem sync --yes`.",
    "squash": "To end that, run `gemmamem sync --squash`.",
    "whole-startup": "Leave out --all and --budget.",
    "refresh": "Run `gemmamem refresh`.",
    "snapshot": "Run `gemmamem snapshot`.",
    "snapshot-staged": "Run `gemmamem snapshot --staged`.",
    "set-up-snapshot": "Or run `gemmamem install git --snapshot AGENTS.md`.",
}


def user_option(user: str | None) -> str:
    """Return the `--user` option for a suggested command, or nothing."""
    return "" if user is None else f" --user {shlex.quote(user)}"


def removal_verb(user: str | None) -> str:
    """Return the command that takes out an outdated memory.

    A user's store has no history, so nothing there can be removed with a way back.
    """
    return "remove" if user is None else "delete"


def with_advice(error: GemmamemError) -> str:
    """Return the message, followed by the advice for the error's remedy."""
    said, user = str(error), error.facts.get("user")
    if not error.remedy:
        return said
    facts = defaultdict(str, error.facts, verb=removal_verb(user), whose=user_option(user))
    return said + ("\n" if "\n" in said else " ") + ADVICE[error.remedy].format_map(facts)
