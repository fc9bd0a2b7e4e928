"""Finds and replaces the block of generated text in a document. The rest is the user's."""

import re
from collections.abc import Sequence

from gemmamem import limits
from gemmamem.errors import FileError
from gemmamem.markdown import markers
from gemmamem.markdown.lines import (
    BOM,
    bare,
    bare_lines,
    leading_bom,
    line_ending,
    split_lines,
    with_paragraph,
)
from gemmamem.markdown.markers import BEGIN, END
from gemmamem.markdown.parser import outline

_BEGIN = re.compile(r" {0,3}<!-- gemmamem:begin\b.*-->\s*")
_QUOTED_MARKER = re.compile(r"^([^\S\n]*<!-- gemmamem):(?=begin|end)", re.MULTILINE)
_IGNORE_START, _IGNORE_END = "<!-- prettier-ignore-start -->", "<!-- prettier-ignore-end -->"
_ENDS_IGNORING = re.compile(r"^( {0,3}<!--\s*prettier-ignore)-(?=end\s*-->)")


def find_blocks(lines: Sequence[str], name: str) -> list[range]:
    """Return the lines of each block, markers included. Markers shown as code do not count."""
    blocks: list[range] = []
    done = settled = 0  # Nothing above `settled` is open, so it is not parsed again.
    shown = 0  # How many markers stood in code.
    for start, line in enumerate(lines):
        if start < done or "gemmamem:begin" not in line or not _BEGIN.fullmatch(line):
            continue
        if start > settled and (unclosed := outline(lines[settled:start], name).unclosed):
            settled += unclosed.line
            shown += 1
            if shown > limits.SHOWN_MARKERS:
                cause = f"shows our marker as code more than the limit of {shown - 1} times."
                raise FileError(name, cause, start + 1)
            continue
        end = next((n for n in range(start, len(lines)) if lines[n].strip() == END), None)
        if end is None:
            cause = f"begins generated text that never ends. Put back the line {END}"
            raise FileError(name, cause, start + 1)
        if (
            blocks
            and start > done
            and all(map(markers.CONFLICT_MARKER.fullmatch, lines[done:start]))
        ):
            start = blocks.pop().start  # The sides of one conflict.
        blocks.append(range(start, end + 1))
        done = settled = end + 1
    return [_with_conflict_markers(block, lines) for block in blocks]


def block_text(text: str, name: str) -> str | None:
    """Return what stands between the markers of the first block, if there is one."""
    lines = bare_lines(text.removeprefix(BOM))
    blocks = find_blocks(lines, name)
    return "\n".join(lines[blocks[0].start + 1 : blocks[0][-1]]).strip("\n") if blocks else None


def quoted(content: str) -> str:
    """Return `content` such that no line of it can be taken for a marker."""
    if "<!-- gemmamem:" in content:
        content = _QUOTED_MARKER.sub(r"\1 ", content)
    return content.strip("\n")


def protected(content: str) -> str:
    """Return `content` between the comments that keep Prettier from changing it."""
    if not (content := quoted(content)):
        return ""
    if "prettier-ignore-end" in content:  # One from a source would end the protection early.
        lines = content.split("\n")
        code = {number for span in outline(lines, "").code for number in span}
        content = "\n".join(
            line if number in code else _ENDS_IGNORING.sub(r"\1 ", line)
            for number, line in enumerate(lines)
        )
    return f"{_IGNORE_START}\n\n{content}\n\n{_IGNORE_END}"


def unprotected(block: str) -> str:
    """Return a block without the comments of `protected`. Release 0.2.0 wrote none."""
    if block.startswith(f"{_IGNORE_START}\n") and block.endswith(f"\n{_IGNORE_END}"):
        return block.removeprefix(_IGNORE_START).removesuffix(_IGNORE_END).strip("\n")
    return block


def with_block(text: str, content: str, name: str) -> str:
    """Return `text` with `content` as its one block, which is added at the end if need be."""
    if text.startswith(f"{BEGIN}\n") and text.endswith(f"\n{END}\n") and text.count(END) == 1:
        text = ""  # All of it is the old block, which may be too long to split quickly.
    lines = split_lines(text.removeprefix(BOM))
    stripped = [bare(line) for line in lines]
    ending = line_ending(lines)
    block = ("\n\n".join(filter(None, [BEGIN, quoted(content), END])) + "\n").replace("\n", ending)
    blocks = find_blocks(stripped, name)
    if not blocks:
        if lines and (unclosed := outline(stripped, name).unclosed):
            cause = f"opens {unclosed.what} that never closes. Close it and try again."
            raise FileError(name, cause, unclosed.line + 1)
        return with_paragraph(text, block, ending)
    for span in reversed(blocks):
        lines[span.start : span.stop] = [block] if span is blocks[0] else []
    result = leading_bom(text) + "".join(lines)
    # Removing a block can expose another that a code fence was hiding.
    return with_block(result, content, name) if len(blocks) > 1 else result


def _with_conflict_markers(block: range, lines: Sequence[str]) -> range:
    around = range(block.start - 1, block.stop + 1)
    if around.start < 0 or around.stop > len(lines):
        return block
    first, last = lines[around.start], lines[around[-1]]
    return around if first.startswith("<" * 7) and last.startswith(">" * 7) else block
