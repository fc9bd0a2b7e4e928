"""The repository has one spelling of a file, and each machine keeps its own."""

from gemmamem.text.lines import BOM, bare, leading_bom, line_ending, missing_ending, split_lines


def canonical(text: str) -> str:
    """Return `text` with no BOM, and with LF at the end of every line."""
    text = text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")
    return text + "\n" if text and not text.endswith("\n") else text


def like(local: str, text: str) -> str:
    """Return the canonical `text` as `local` is spelled. A line that stays keeps its ending."""
    if canonical(local) == text:
        return local
    old = split_lines(local.removeprefix(BOM))
    usual, new = line_ending(old), text.split("\n")[:-1]
    lines = [line + usual for line in new]
    if any(line not in (bare(line), bare(line) + usual) for line in old):
        from difflib import SequenceMatcher

        matcher = SequenceMatcher(None, [bare(line) for line in old], new, autojunk=False)
        for was, now, size in matcher.get_matching_blocks():
            lines[now : now + size] = [
                line + missing_ending(line, usual) for line in old[was : was + size]
            ]
    if old and new[-1:] == old[-1:]:  # The last line had no ending.
        lines[-1] = old[-1]
    return leading_bom(local) + "".join(lines)
