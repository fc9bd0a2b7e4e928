"""Coverage-guided fuzzing of our parsers: `python -m tests.fuzz TARGET [libFuzzer options]`.

A byte under 128 picks a piece of the format, so that inputs get past the first line. What a run
finds becomes an ordinary test.

With `--blind`, coverage is ignored and the inputs are the same every time, which libFuzzer's own
`-seed` does not ensure.
"""

import json
import random
import re
import sys
from contextlib import suppress
from pathlib import Path

import atheris

from tests.strategies import FRAGMENTS, LINES

with atheris.instrument_imports(include=["gemmamem"]):
    from gemmamem.context.load import Files, LoadedFile, Part
    from gemmamem.context.render import render
    from gemmamem.errors import GemmamemError
    from gemmamem.extraction.transcripts import parse
    from gemmamem.markdown import escapes, generated, imports, markers, parser, stamps
    from gemmamem.markdown.document import Document
    from gemmamem.markdown.entry import Entry, Splice, clean_fact
    from gemmamem.markdown.splicing import apply
    from gemmamem.merging.documents import text_merge
    from gemmamem.merging.driver import merge_file
    from gemmamem.merging.skeletons import PLACEHOLDER
    from gemmamem.project.files import FileSet, Source

MARKDOWN = [f"{line}\n" for line in [*LINES, markers.BEGIN, markers.END, "@a.md"]]
MARKDOWN += [*FRAGMENTS, "\r\n", "\r", "\xa0", "\ufeff"]
STAMPS = [*FRAGMENTS, *"2026-03-01 2026/3/1 9:10 T pm Z auto PINNED allowed #a #É".split()]
KEYS = "sessionId projectHash id type content text role message messages $set $patch $rewindTo"
KEYS = [*KEYS.split(), "updates", "removeIds", "user", "gemini", "<hook_context>", "displayContent"]


def text_of(data, pieces=MARKDOWN):
    return "".join(pieces[b % len(pieces)] if b < 128 else chr(b - 128) for b in data)


def sections(data):
    document = Document(text_of(data), "f")
    every_line = range(len(document.visible))
    in_full, _ = parser._outline(document.visible, every_line, parser.Parsing("f"), "f")
    assert document.outline == in_full
    new = Entry.from_fact("a new fact", stamps.Stamp(pinned=True))
    added = apply(document, Splice([new]))
    assert [e for e in Document(added.text, "f").entries if e.text != new.text] == document.entries
    for entry in document.entries[:2]:
        with suppress(GemmamemError):
            assert len(apply(document, Splice(remove=[entry])).items) == len(document.items) - 1


def stamp(data):
    line = text_of(data, STAMPS)
    found = stamps.split_stamp(f"x <!-- {line} -->")[1]
    assert stamps.split_stamp(f"x {found.comment()}")[1] == found
    fact = clean_fact(line)
    assert escapes.unescape(escapes.escape(fact)) == fact
    try:
        apply(Document("", "f"), Splice([Entry.from_fact(fact, found)]))
    except GemmamemError as error:
        raise AssertionError("a clean file refused a valid fact") from error


def imported(data):
    text = text_of(data)
    code = [range(*found.span()) for found in re.finditer(r"(`+)[\s\S]*?\1", text)]
    words = re.finditer(r"(?<![^ \t\r\n])@[./A-Za-z][^ \t\r\n]*", text)
    expected = [w.start() for w in words if not any(w.start() in span for span in code)]
    assert [mention.offset for mention in imports.gemini_imports(text)] == expected
    piece, inner = (
        LoadedFile(Files(FileSet()), text, "f"),
        LoadedFile(Files(FileSet()), "inner", "g"),
    )
    piece.imports += [(mention, inner) for mention in imports.markdown_imports(piece.document)]
    source = Source(Path("/GEMINI.md"), "project", Path("/"))
    merged = render([Part(source, piece), Part(source, inner)], Path("/"))
    assert merged.count("inner") == len(piece.imports) + 1
    assert parser.outline(merged.split("\n"), "m").blocks[-3].level == 2, (
        "the next part was swallowed"
    )
    once = generated.with_block(text, merged, "f")
    assert generated.with_block(once, merged, "f") == once


def transcripts(data):
    stream = iter(data)

    def value(depth):
        kind, size = divmod(next(stream, 0), 5)
        if kind % 4 == 1 and depth:
            return {KEYS[next(stream, 0) % len(KEYS)]: value(depth - 1) for _ in range(size)}
        if kind % 4 == 2 and depth:
            return [value(depth - 1) for _ in range(size)]
        return [*KEYS, None, 1, True, "\ud800"][next(stream, 0) % (len(KEYS) + 4)]

    def said(id, content):
        """A message in the formats of both agents."""
        return {"id": id, "type": "user", "content": content, "message": {"content": content}}

    known = [{"projectHash": 1}, {"type": "user", "sessionId": 1}]
    header = [*known, value(4)][len(data) % 3]
    body = [said(value(0), value(3)) if n % 2 else value(4) for n in range(len(data) % 5)]
    lines = [header, *body, said("last", "the last words")]
    turns = parse("\n".join(map(json.dumps, lines)).encode(), "f", len).turns
    for turn in turns:
        assert turn.text.encode() and "<hook_context>" not in turn.text
    if header in known:
        assert turns[-1].text == "the last words", "an odd record hid a later one"


def merging(data):
    """Each side is the base with a few lines put in or taken out."""
    head, *edits = [*data.split(b"\xff"), b"", b""][:3]
    lines = [f"{line}\n" for line in LINES]
    base = ["## Gemini Added Memories\n", *(lines[b % len(lines)] for b in head)]
    sides = [list(base), list(base)]
    for side, edit, name in zip(sides, edits, "ot", strict=True):
        for place, what in zip(edit[::2], edit[1::2], strict=False):
            at, new = place % (len(side) + 1), [f"- {name}{what}\n"] * (what < 128)
            side[at : at + (what % 2)] = new
    texts = ["".join(version) for version in (base, *sides)]
    text, clean = merge_file(*texts, text_merge, 7)
    assert PLACEHOLDER not in text
    for word in re.findall(r"- [ot]\d+\n", texts[1] + texts[2]):
        assert word[2:] in text, "an addition was lost"
    assert clean or "<<<<<<<" in text


def blind_mutator():
    """Mostly pieces of the format, with some plain characters and the separator of `merging`."""
    dice, weights = random.Random(1), [6] * 128 + [1] * 127 + [70]
    return lambda _data, size, _seed: bytes(
        dice.choices(range(256), weights, k=dice.randint(1, size))
    )


TARGETS = {"sections": sections, "stamps": stamp, "imports": imported}
TARGETS |= {"transcripts": transcripts, "merging": merging}

if __name__ == "__main__":
    target = TARGETS[sys.argv.pop(1)]
    target(b"\xe1")  # Refusals are passed over below, but this plain input must be taken.

    def run(data):
        with suppress(GemmamemError):
            target(data)

    options = ["-max_len=60", "-len_control=0", "-timeout=10"]
    options += [word for word in sys.argv[1:] if word != "--blind"]
    mutator = {"custom_mutator": blind_mutator()} if "--blind" in sys.argv else {}
    atheris.Setup([sys.argv[0], *options], run, **mutator)
    atheris.Fuzz()
