"""Adds and removes our lines in a file of the user's, between a begin and an end comment."""

from typing import NamedTuple

from gemmamem.markdown.lines import line_ending, missing_ending, split_lines


class MarkedLines(NamedTuple):
    """Our `content`, and the sign that starts a comment in the file that it is for."""

    comment: str
    content: str

    def add(self, text: str, at: int | None = None) -> str:
        """Update our lines, or else put them before line `at`, by default at the end."""
        lines = split_lines(text)
        ending = line_ending(lines)
        begin = f"{self.comment} gemmamem:begin (`gemmamem uninstall` removes these lines)"
        block = f"{begin}\n{self.content}{self.comment} gemmamem:end\n".replace("\n", ending)
        spot = len(lines) if at is None else at
        span = self._find(lines) or range(spot, spot)
        if span.start > 0:
            block = missing_ending(lines[span.start - 1], ending) + block
        lines[span.start : span.stop] = [block]
        return "".join(lines)

    def remove(self, text: str) -> str:
        lines = split_lines(text)
        span = self._find(lines)
        return "".join(lines[: span.start] + lines[span.stop :])

    def _find(self, lines: list[str]) -> range:
        """A marker that has lost its partner claims no line, since those may be the user's."""
        start = None
        for number, line in enumerate(lines):
            if line.startswith(f"{self.comment} gemmamem:begin"):
                start = number
            elif start is not None and line.startswith(f"{self.comment} gemmamem:end"):
                return range(start, number + 1)
        return range(0)
