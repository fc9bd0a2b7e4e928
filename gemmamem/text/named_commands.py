"""Picks out the package scripts and make targets that a sentence names."""

import re
from collections.abc import Iterator

from gemmamem.text.presence import Mention, mentions

_NAME = r"\w(?:[\w:-]*\w)?(?![\w:-]*[/<{*$=]|[\w:-]*\.\w|[\w-])"
_SCRIPT = re.compile(
    r"(?<![\w-])(npm|pnpm|yarn|bun)"
    r"(?: (?:(?:--filter|-F|--workspace|workspace)[ =][^\s`]+|-r|-w|-s|--silent))*"
    rf"( run(?:-script)?)? ({_NAME})",
    re.ASCII,
)
_MAKE = re.compile(rf"(?<![\w-])make(?: (?:-j ?\d*|-[sBk]|\w+=[^\s`]+))* ({_NAME})", re.ASCII)
#: `pnpm X` may be a command of pnpm's own, or a dependency's program. These words are neither.
_TASKS = frozenset(
    """analyze bench build clean codegen compile coverage db deploy dev docs e2e fmt format gen
    generate lint migrate preview release seed storybook test typecheck type validate verify
    watch""".split()
)
_BUILT_IN = frozenset(
    [("pnpm", "deploy"), ("pnpm", "clean"), ("bun", "build"), ("pnpm", "docs")]
    + [(tool, "test") for tool in ("pnpm", "yarn", "bun")]
)
_PROSE = frozenset(
    """a after again all and as at before but by command commands first for from here if in instead
    is it not on once only or rather script scripts so sure target targets the then to when
    with without x foo""".split()
)
_RUNS = re.compile(r"\b(?:run|runs|running|with|via)\s+$", re.IGNORECASE)
_ANOTHER_PLACE = re.compile(r"--if-present|--prefix|--cwd|--dir|\s-[Cf]\b|\bcd [~/.]|\bssh ")


def named_scripts(text: str) -> Iterator[Mention]:
    for mention, match in _commands(text, _SCRIPT):
        tool, run, name = match.groups()
        if not _is_quoted(mention) and name in _PROSE:
            continue
        is_task = ":" in name or (
            name.partition("-")[0] in _TASKS and (tool, name) not in _BUILT_IN
        )
        if run and tool in ("npm", "pnpm"):
            is_script = name not in ("env", "start", "restart")
        else:
            is_command = run or ":" in name or _is_quoted(mention) or _RUNS.search(mention.before)
            is_script = tool != "npm" and is_task and bool(is_command)
        if is_script and name.lower() not in ("x", "foo", "name", "script"):
            yield mention._replace(name=name)


def named_targets(text: str) -> Iterator[Mention]:
    for mention, match in _commands(text, _MAKE):
        name = match[1]
        if _is_quoted(mention):
            is_target = mention.before.endswith(("`", "&& ", "; ", "$ "))
        else:
            is_target = name not in _PROSE and bool(_RUNS.search(mention.before))
        if is_target and name.lower() not in ("x", "foo", "name", "target"):
            yield mention._replace(name=name)


def _commands(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[Mention, re.Match[str]]]:
    if pattern.search(text) and not _ANOTHER_PLACE.search(text):
        for mention in mentions(text, pattern):
            if match := pattern.fullmatch(mention.name):
                yield mention, match


def _is_quoted(mention: Mention) -> bool:
    return mention.before.count("`") % 2 == 1
