"""Loads gemmamem's settings: the user's file, the project's, and `GEMMAMEM_*` variables."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem.disk.paths import confined, real
from gemmamem.disk.reading import read_text
from gemmamem.errors import FileError, SettingsError
from gemmamem.markdown.lines import BOM
from gemmamem.project.home import Home

PROJECT_FILE = ".gemmamem.toml"
ADD_SCOPES = ("global", "project", "private", "nearest")
SWITCHES = {"1": True, "true": True, "yes": True, "on": True}
SWITCHES |= {"0": False, "false": False, "no": False, "off": False}


class Settings(NamedTuple):
    default_scope: str = "global"
    limit: int = 500
    live: str = ""
    snapshots: tuple[str, ...] = ()
    extract: bool = True
    ai_url: str = ""
    ai_model: str = ""
    ai_timeout: int = 60
    semantic: bool = False
    semantic_model: str = ""
    history_days: int = 30
    public_url: str = ""
    auto_sync: bool = False
    insert: str = "end"
    exclude: tuple[str, ...] = ()


_TEAM_ONLY = ("snapshots", "insert")
_CHOICES = {"default_scope": ADD_SCOPES, "insert": ("end", "sorted")}
#: The environment variable that overrides each of the user's settings.
VARIABLES = {
    key: f"GEMMAMEM_{key.upper()}"
    for key in Settings._fields
    if key not in (*_TEAM_ONLY, "exclude")
}


def load(home: Home, team: Settings, warn: Callable[[str], None]) -> Settings:
    """Return the user's settings, with the few that the `team`'s file may set."""
    values = _from_file(user_file(home), None, warn)
    for key, variable in VARIABLES.items():
        if os.environ.get(variable):
            values[key] = _checked(key, os.environ[variable], variable)
    own = Settings(**values)
    return own._replace(
        snapshots=team.snapshots, insert=team.insert, extract=own.extract and team.extract
    )


def load_team(root: Path, warn: Callable[[str], None]) -> Settings:
    try:
        return Settings(**_from_file(root / PROJECT_FILE, root, warn))
    except (SettingsError, FileError) as error:  # It must not keep the user from their own files.
        warn(f"{error} Its settings are not used, and extraction is off.")
        return Settings(extract=False)


def exclusions(home: Home) -> tuple[str, ...]:
    """Return the `exclude` patterns, whatever is wrong with other settings.

    A file that has them and cannot be parsed is an error: no project may pass for allowed.
    """
    path = user_file(home)
    if "exclude" not in (read_text(real(path)) or "").lower():
        return ()
    lists = (value for key, value in _read(path, None).items() if key.lower() == "exclude")
    return tuple(pattern for value in lists for pattern in _checked("exclude", value, path))


def endpoint(settings: Settings) -> str:
    """Return `ai_url` fit to be shown: without a password or a query, which may hold a key."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", settings.ai_url)


def user_file(home: Home) -> Path:
    return home.gemini / "gemmamem.toml"


def _from_file(path: Path, project: Path | None, warn: Callable[[str], None]) -> dict[str, Any]:
    values = {}
    for typed, value in _read(path, project).items():
        key = typed.lower().replace("-", "_")
        if key not in Settings._fields:
            warn(f"{path}: unknown setting {typed!r}.{_suggestion(key, Settings._fields)}")
        elif not project and key in _TEAM_ONLY:
            warn(f"{path}: {key} is not used here; set it in a project's {PROJECT_FILE}.")
        elif project and key not in (*_TEAM_ONLY, "extract"):
            warn(f"{path}: a project may not set {key}; set it in your own gemmamem.toml.")
        else:
            values[key] = _checked(key, value, path)
    return values


def _read(path: Path, boundary: Path | None) -> dict[str, Any]:
    if not os.path.lexists(path):
        return {}
    path = confined(path, boundary)
    import tomllib

    try:
        return tomllib.loads((read_text(path) or "").removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.") from None


def _checked(key: str, value: Any, where: object) -> Any:
    """Return `value` as the type of the setting's default, or say what is expected."""
    default, word = Settings._field_defaults[key], str(value).strip().lower()
    result: Any
    if choices := _CHOICES.get(key):
        result, expected = word if word in choices else None, f"one of {', '.join(choices)}"
    elif isinstance(default, bool):
        result, expected = SWITCHES.get(word), "true or false"
    elif isinstance(default, int):
        result = int(word) if word.isdecimal() and len(word) < 12 else None
        expected = "a whole number (0 for none)"
    elif isinstance(default, tuple):
        example = "~/clients/*" if key == "exclude" else "AGENTS.md"
        members = value if isinstance(value, list) else [value]
        result = tuple(members) if all(map(_is_text, members)) else None
        expected = f'a list of paths, such as ["{example}"]'
    else:
        result, expected = value.strip() if _is_text(value) else None, "a string"
    if result is None:
        raise SettingsError(f"{where}: {key} must be {expected}, not {value!r}.")
    return result


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _suggestion(key: str, known: Iterable[str]) -> str:
    import difflib

    return f" Did you mean {difflib.get_close_matches(key, list(known), 1, 0)[0]!r}?"
