"""Shows a change that a dry run would make."""

import difflib

from gemmamem.text.lines import bare, split_lines


def unified_diff(old: str, new: str, name: str) -> str:
    before, after = ([bare(line) for line in split_lines(text)] for text in (old, new))
    lines = difflib.unified_diff(before, after, name, name, lineterm="")
    return "".join(f"{line}\n" for line in lines)
