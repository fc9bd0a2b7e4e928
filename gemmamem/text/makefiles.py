"""Reads the targets of a makefile. What only make could work out is taken to match anything."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ASSIGNMENT = re.compile(r"^(?:export |override )? *([\w.-]+)\s*[:?+]*=(.*)", re.MULTILINE)
_REFERENCE = re.compile(r"\$[({]([^$(){}]*)[)}]|\$\w")
_RULE = re.compile(r"^(?!\t)([^:=\n]+?)&?::?(?![:=])(.*)", re.MULTILINE)
_INCLUDE = re.compile(r"^ *[-s]?include\s+(.*)", re.MULTILINE)


class Makefile(NamedTuple):
    targets: list[str]  # In these, % stands for any text.
    includes: list[str]


def parse(text: str) -> Makefile:
    text = re.sub(r"#.*", "", re.sub(r"\\\r?\n", " ", text.removeprefix("\ufeff")))
    values: dict[str, str] = {}
    for name, value in _ASSIGNMENT.findall(text):
        values[name] = f"{values.get(name, '')} {value}".strip()

    def value_of(reference: re.Match[str]) -> str:
        value = values.get(reference[1], "%")
        start, end = reference.span()
        around = reference.string[start - 1 : start] + reference.string[end : end + 1]
        is_word = not around.strip(" \t\r\n:")
        return value if "$" not in value and (is_word or " " not in value) else "%"

    for _ in range(4):  # References may be nested.
        text = _REFERENCE.sub(value_of, text)
    targets = []
    for names, needs in _RULE.findall(text):
        targets += needs.split() if names.strip() == ".PHONY" else names.split()
    includes = [name for line in _INCLUDE.findall(text) for name in line.split()]
    return Makefile(["%" if name == ".DEFAULT" else name for name in targets], includes)


def has_target(targets: Iterable[str], name: str) -> bool:
    for target in targets:
        prefix, wildcard, _ = target.partition("%")
        if name == target or (
            wildcard and name.startswith(prefix) and name.endswith(target.rpartition("%")[2])
        ):
            return True
    return False
