"""Reads the YAML front matter of another tool's rule or topic file."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from gemmamem import limits
from gemmamem.errors import FileError, RefusedError
from gemmamem.markdown.front_matter import find_front_matter
from gemmamem.markdown.lines import bare_lines, one_line
from gemmamem.markdown.moments import clean_moments
from gemmamem.phrases import AGENT_LABEL, PATHS_LABEL

_KEY = re.compile(r"""(?m)^["']?([A-Za-z][\w-]*)["']?[ \t]*[:：]""")
_PATTERN = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_PATH_KEYS = ("globs", "glob", "paths", "applyto")
_RULE_KEYS = (*_PATH_KEYS, "alwaysapply", "trigger", "excludeagent")
_KNOWN_KEYS = (*_RULE_KEYS, "name", "title", "description", "type", "metadata", "originsessionid")
_TOPIC_TYPES = ("user", "feedback", "project", "reference")


class FrontMatter(NamedTuple):
    """A file's front matter, and the text below it."""

    fields: dict[str, Any]  # Keys are in lower case, without `-` and `_`.
    body: str  # The text with the front matter blank, so that lines keep their numbers.
    unread: range | None = None  # Its lines, if it has fields that mean nothing to us.

    def text(self, key: str) -> str:
        return one_line(" ".join(_strings(self.fields.get(key))))

    @property
    def type(self) -> str | None:
        metadata = self.fields.get("metadata")
        typed = _strings(metadata.get("type")) if isinstance(metadata, dict) else []
        kinds = (kind.lower() for kind in [*typed, self.text("type")])
        return next((kind for kind in kinds if kind in _TOPIC_TYPES), None)

    @property
    def is_rule(self) -> bool:
        return any(key in self.fields for key in _RULE_KEYS)

    @property
    def is_topic(self) -> bool:
        return bool(self.type or (self.text("name") and self.text("description")))

    @property
    def always(self) -> bool:
        return self.text("alwaysapply").lower() in ("true", "yes") or (
            self.text("trigger").lower() == "always_on"
        )

    @property
    def patterns(self) -> list[str]:
        values = [value for key in _PATH_KEYS for value in _strings(self.fields.get(key))]
        found = (pattern.strip("\"' \t") for value in values for pattern in _PATTERN.findall(value))
        return list(dict.fromkeys(pattern for pattern in found if pattern not in ("", "null", "~")))

    @property
    def is_conditional(self) -> bool:
        return not self.always and bool(set(self.patterns) - {"**", "**/*"})

    def is_on_request(self, file_name: str) -> bool:
        """Tell whether it is a rule that its tool loads only when the model or the user asks."""
        is_rule = self.is_rule or is_rule_name(file_name)
        # An empty list of paths only says that Claude Code's rule holds everywhere.
        return is_rule and not (self.always or self.patterns or "paths" in self.fields)

    @property
    def when(self) -> tuple[str, ...]:
        """The path condition as a `when`. One that does not fit a `when` stays in words alone."""
        with suppress(RefusedError):
            if self.is_conditional:
                return clean_moments(self.patterns)
        return ()

    @property
    def conditions(self) -> list[str]:
        """The words that each memory of the file must begin with."""
        labels = []
        if self.is_conditional:
            labels.append(
                f"{PATHS_LABEL} {', '.join(f'`{pattern}`' for pattern in self.patterns)}:"
            )
        if agents := self.text("excludeagent"):
            labels.append(f"{AGENT_LABEL} {agents}:")
        return labels


def is_rule_name(file_name: str) -> bool:
    return file_name.lower().endswith((".mdc", ".instructions.md"))


def read_front_matter(text: str, name: str) -> FrontMatter:
    """Split `text` into its front matter, which may be empty, and its body."""
    lines = bare_lines(text)
    fences = find_front_matter(lines, allow_leading_space=True)
    if not fences:
        return FrontMatter({}, text)
    start, end = fences.opening, fences.closing
    inside = "\n".join(lines[start + 1 : end])
    parts = _KEY.split(inside)
    keys = [re.sub("[-_]", "", key.lower()) for key in parts[1::2]]
    if end is None and set(keys) & set(_RULE_KEYS):
        raise FileError(name, "opens front matter that never closes. Add a line ---.", start + 1)
    if end is None or not keys:
        return FrontMatter({}, text)
    if len(inside) > limits.FRONT_MATTER_CHARACTERS:
        limit = f"{limits.FRONT_MATTER_CHARACTERS:,} characters"
        raise FileError(name, f"has front matter longer than the limit of {limit}.", start + 1)
    fields = {key: _value(raw) for key, raw in zip(keys, parts[2::2], strict=True)}
    unread = range(start, end + 1) if set(keys) - set(_KNOWN_KEYS) else None
    return FrontMatter(fields, "\n" * (end + 1) + "\n".join(lines[end + 1 :]), unread)


def _value(raw: str) -> Any:
    """Read one key's value. Cursor writes `globs: *.ts`, which is no YAML, so that is text."""
    import yaml

    try:
        if not raw.lstrip().startswith("!"):  # A pattern that excludes, not a tag.
            return yaml.load(f"value: {raw}", yaml.BaseLoader)["value"]
    except (yaml.YAMLError, RecursionError):
        pass
    return re.sub(r"(?m)^[ \t]*- ", "", re.sub(r"(?s)^\[(.*)\]$", r"\1", raw.strip()))


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):  # YAML takes the pattern `{a,b}` for a mapping.
        return ["{" + ",".join(value) + "}"]
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
    ]
