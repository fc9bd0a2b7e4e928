"""Git's conflict markers."""

import re
from collections.abc import Sequence

MARKER = re.compile(r"(?:<{7,}|\|{7,}|>{7,})(?: .*)?|={7,}")
CAUSE = "holds git conflict markers. Resolve the conflict and try again."


def conflict_lines(lines: Sequence[str]) -> list[int]:
    """Return the marker lines of every conflict. A lone `=======` underlines a heading."""
    found: list[int] = []
    opened: list[int] = []
    for number, line in enumerate(lines):
        if (opened or line.startswith("<")) and MARKER.fullmatch(line):
            opened.append(number)
            if line.startswith(">"):
                found += opened
                opened = []
    return found + opened[:1]
