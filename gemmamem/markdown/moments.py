"""The moments of a memory's `when`: gitignore patterns, and prefixes of commands after a `$`.

A path is given as its parts, from the folder that the patterns are relative to.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from gemmamem import limits
from gemmamem.credentials import refuse_credentials
from gemmamem.errors import RefusedError
from gemmamem.language import shell
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.lines import one_line

Words = Sequence[str]
_COMMAND, _FILE, _FOLDER = 3, 2, 1
_LATEST_START = 2  # A prefix may follow this many words, such as `npx` or `uv run`.
_ANY_DEPTH = "**"
_MOST_ALTERNATIVES = 64
_WILDCARD = re.compile(r"\[.*\]|\\.|[*?/]")
#: A program in such a folder goes by its bare name.
_PROGRAM_FOLDER = re.compile(r"^(?:.*/)?(?:\.?bin|Scripts)/|^\./")


class Rank(NamedTuple):
    """How closely a `when` fits: by the kind of its moment, then by that moment's length."""

    kind: int
    length: int


def clean_moments(given: str | Iterable[str]) -> tuple[str, ...]:
    """Return the moments as they are stored, or refuse them."""
    typed = filter(None, map(one_line, [given] if isinstance(given, str) else given))
    moments = tuple(dict.fromkeys(f"$ {m[1:].strip()}" if _is_command(m) else m for m in typed))
    if len(moments) > limits.MOMENTS or any(len(m) > limits.MOMENT_CHARACTERS for m in moments):
        raise RefusedError(
            f"The limit is {limits.MOMENTS} moments, of {limits.MOMENT_CHARACTERS} characters each."
        )
    for moment in moments:
        refuse_credentials(moment)
        if not moment.isprintable() or not _can_match(moment):
            raise RefusedError(
                f"{moment!r} is no moment. Give a pattern as in .gitignore, such as db/migrations/ "
                "or *.snap, or the start of a command, such as '$ git push'."
            )
    return moments


def rank(when: Sequence[str], paths: Sequence[str], commands: Sequence[Words]) -> Rank | None:
    """Return the rank of the best moment that matches, if any. A folder's path ends in `/`."""
    ranks = [
        Rank(_COMMAND, len(moment))
        for moment in when
        if _is_command(moment) and commands and _has_run(moment[1:], commands)
    ]
    patterns = [
        p for moment in when if paths and not _is_command(moment) for p in _patterns(moment)
    ]
    for path in paths:
        if deciding := _deciding_pattern(patterns, path):
            kind = _FOLDER if deciding.endswith(("/", "/**")) else _FILE
            ranks.append(Rank(kind, len(deciding)))
    return max(ranks, default=None)


def rebased(entry: Entry, old: Words, new: Words) -> Entry:
    """Return `entry` with patterns that match from the folder `new` what they did from `old`."""
    if tuple(old) == tuple(new):
        return entry
    when = []
    for moment in entry.stamp.when:
        moved = [moment]
        if not _is_command(moment):
            moved = [
                p for pattern in _patterns(moment) for p in _rebased_pattern(pattern, old, new)
            ]
        if not moved and not moment.startswith("!"):
            raise RefusedError(
                f"{entry.id} is for {moment}, which lies outside {'/'.join(new)}, so it would "
                "never be told from there. Change its `when` first."
            )
        when += moved
    return entry.restamped(entry.stamp._replace(when=tuple(dict.fromkeys(when))))


def from_folder(entry: Entry, root: str, base: Words) -> Entry:
    """Return `entry` with the patterns that were spelt from the root or the disk's top mended.

    Whoever saves a memory may not know which folder's file it will go to.
    """

    def mended(moment: str) -> str:
        for start in (
            "/".join([root, *base, ""]),
            "/".join(["", *base, ""]),
            "/".join([*base, ""]),
        ):
            if len(start) > 1 and (path := moment.removeprefix("./")).startswith(start):
                rest = path.removeprefix(start) or _ANY_DEPTH
                return rest if "/" in rest.rstrip("/") else f"/{rest}"
        return moment

    return entry.restamped(entry.stamp._replace(when=tuple(map(mended, entry.stamp.when))))


def _is_command(moment: str) -> bool:
    """Tell `$ make` and `$make` from a file such as `$id.tsx`."""
    return bool(re.match(r"\$(?:\S* |[^./]*$)", moment))


def _can_match(moment: str) -> bool:
    if _is_command(moment):
        return any(command.words for command in shell.commands(moment[1:]))
    if re.fullmatch(r"[\w-]+(?: [\w-]+)+", moment):  # A command, whose `$` was forgotten.
        return False
    from pathspec import GitIgnoreSpec

    with suppress(ValueError, re.error):
        patterns = GitIgnoreSpec.from_lines(_patterns(moment)).patterns
        return ".." not in moment.split("/") and any(p.include is not None for p in patterns)
    return False


def _patterns(moment: str) -> list[str]:
    """Return the moment in git's terms. People also write `./src`, `*.{a,b}` and `*.a,*.b`."""
    patterns = [re.sub(r"^(!?)\./", r"\1/", moment)]
    if "," in moment:
        import bracex

        with suppress(bracex.ExpansionLimitException):
            patterns = bracex.expand(patterns[0], keep_escapes=True, limit=_MOST_ALTERNATIVES)
    return [each for pattern in patterns for each in re.split(r", ?(?=\*)", pattern) if each]


def _has_run(line: str, commands: Sequence[Words]) -> bool:
    """Tell whether each command of a moment begins one of `commands`."""
    prefixes = [command.words for command in shell.commands(line) if command.words]
    return bool(prefixes) and all(
        any(_has_prefix(words, p) for words in commands) for p in prefixes
    )


def _has_prefix(words: Words, prefix: Words) -> bool:
    def bare(command: Words) -> list[str]:
        return [_PROGRAM_FOLDER.sub("", word) for word in command[:1]] + list(command[1:])

    starts = range(_LATEST_START + 1)
    return any(bare(words[n : n + len(prefix)]) == bare(prefix) for n in starts)


def _deciding_pattern(patterns: Sequence[str], path: str) -> str | None:
    """Return the pattern by which git would ignore `path`, if it would."""
    # Most patterns have a plain piece that the path lacks, and then pathspec need not be loaded.
    likely = [p for p in patterns if all(piece in path for piece in _WILDCARD.split(p.lstrip("!")))]
    if not likely:
        return None
    from pathspec import GitIgnoreSpec

    with suppress(ValueError, re.error):  # A pattern that was typed by hand may make no sense.
        result = GitIgnoreSpec.from_lines(likely, backend="simple").check_file(path)
        if result.include and result.index is not None:
            return likely[result.index]
    return None


def _rebased_pattern(pattern: str, old: Words, new: Words) -> list[str]:
    sign, slash = ("!" if pattern[0] == "!" else ""), ("/" if pattern[-1] == "/" else "")
    body = pattern.removeprefix("!").removesuffix("/")
    segments = body.lstrip("/").split("/") if "/" in body else [_ANY_DEPTH, body]
    from_root = [re.sub(r"([][*?\\])", r"\\\1", name) for name in old] + segments
    found = []
    for rest in _below(from_root, new):
        if not rest:  # It matches the new folder or one above, and so everything there.
            found.append(f"{sign}/**")
        elif len(rest) == 2 and rest[0] == _ANY_DEPTH:
            found.append(f"{sign}{rest[1]}{slash}")
        else:
            found.append(f"{sign}{'/' if len(rest) == 1 else ''}{'/'.join(rest)}{slash}")
    return found


def _below(segments: Words, folders: Words) -> list[Words]:
    """Return what is left of a pattern's segments after each way in which they match `folders`."""
    starts = {0}
    for name in folders:
        reached = set()
        for start, segment in enumerate(segments):
            if start not in starts:
                continue
            if segment == _ANY_DEPTH:  # It takes this folder and maybe more, or none.
                reached.add(start)
                starts.add(start + 1)
            elif fnmatchcase(name, re.sub(r"\\(.)", r"[\1]", segment)):
                reached.add(start + 1)
        starts = reached | (starts & {len(segments)})
    return [segments[start:] for start in sorted(starts)]
