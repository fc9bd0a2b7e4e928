"""Picks out the files of a project that a sentence names. In doubt, a word is no path."""

import re
from collections.abc import Callable, Iterator

from gemmamem.text.presence import Mention, mentions

_EXTENSIONS = frozenset(
    """py pyi ipynb ts tsx js jsx mjs cjs vue svelte go rs rb php java kt swift cs cpp cc hpp c h sh
    ps1 sql proto graphql tf md mdx rst txt json yaml yml toml ini cfg xml csv html css scss lock
    gradle prisma dart lua ex exs scala""".split()
)
#: With these, `name/file` may as well be a module of a package, and a bare name a library.
_PACKAGED = frozenset("js mjs cjs css scss h hpp".split())
#: With these, a bare name may be a product or a host: discord.py, llama.cpp, docs.rs.
_BRANDED = frozenset("py rs sh cpp cc c rb".split())
_USUAL_NAMES = frozenset(
    """app build cli config conftest deploy install lib main manage models release run server
    settings setup start test utils views""".split()
)
_USUAL_FOLDERS = frozenset(
    """src lib app apps bin cmd config docs internal packages pkg public scripts test tests
    tools .github""".split()
)
#: What lies in these is built or installed, whether or not an ignore file says so.
BUILT_FOLDERS = frozenset(
    """node_modules dist build out target coverage vendor venv .venv .git tmp __pycache__ logs
    .cache .next""".split()
)
_TOKEN = re.compile(r"[^\s`\"“”«»,;\u2e80-\ud7ff\uff00-\uffef]+")
_WRAPPING = re.compile(
    r"^.*\]\(|^(?:[('\u2018\[]|\*\*(?!/))+"
    r"|(?:::\w+|:[\d:-]+|#[\w-]+|['\u2019]s|[)'\u2019\].:!?]|(?<!/)\*\*)++$"
)
_PATH = re.compile(r"(?:[\w.-]+/)*+(?:[\w.-]*\w\.(\w+)|[\w.-]*)")
_PLACEHOLDER = re.compile(
    r"(?i:\b(?:path/to|foo|bar|xxx+|your\w*|my[_-]?(?:file|module|component)|file_?name)\b)"
    r"|YYYY|NNN|[a-z]Name\b|\bNAME\b"
)


def named_paths(text: str, is_folder: Callable[[str], bool]) -> Iterator[Mention]:
    """`is_folder` tells whether the project has a folder of some name."""
    if "/" not in text and not re.search(r"\w\.\w", text):
        return
    for mention in mentions(text, _TOKEN):
        if ("." not in mention.name and "/" not in mention.name) or len(mention.name) > 300:
            continue
        word = _WRAPPING.sub("", mention.name)
        match = _PATH.fullmatch(word)
        if not match or _PLACEHOLDER.search(word) or not word.strip("./"):
            continue
        if match[1] or word.endswith("/"):
            is_path = _is_path(word, match[1], is_folder)
        else:
            is_path = _is_bare_path(word, quoted=mention.before.endswith("`"))
        if is_path:
            yield mention._replace(name=word.removeprefix("./"))


def source_paths(text: str, is_folder: Callable[[str], bool]) -> Iterator[Mention]:
    """Like `named_paths`, less what is built or installed."""
    for mention in named_paths(text, is_folder):
        if BUILT_FOLDERS.isdisjoint(mention.name.split("/")):
            yield mention


def is_anchored(path: str, is_folder: Callable[[str], bool]) -> bool:
    """Tell whether `path` starts in a folder that this project has, or that most have."""
    first, slash, _ = path.partition("/")
    return bool(slash) and (first in (".", *_USUAL_FOLDERS) or is_folder(first))


def _is_bare_path(word: str, *, quoted: bool) -> bool:
    """With no extension and no last slash, `docs/fix` may be a branch and `app/web` a choice."""
    first, slash, rest = word.partition("/")
    if not slash or ".." in word or rest in _USUAL_FOLDERS:
        return False
    return first in (".", "src") or (quoted and first in _USUAL_FOLDERS - {"docs", "test"})


def _is_path(word: str, extension: str | None, is_folder: Callable[[str], bool]) -> bool:
    first, slash, _ = word.partition("/")
    if ".." in word or word.startswith("-") or extension not in (None, *_EXTENSIONS):
        return False
    if is_anchored(word, is_folder):
        return True
    if extension is None or (slash and "." in first[1:]):  # A branch prefix, or a host.
        return False
    if extension in _PACKAGED:
        return not slash and word.count(".") > 1 and not word.startswith(".")
    if not slash and extension in _BRANDED:
        return "_" in word or word.rpartition(".")[0] in _USUAL_NAMES
    # `response.json` is as likely code as a file, and `.d.ts` is a kind of file.
    return not re.match(r"\.|(?:res|req|resp|response|request|self|this|np|pd|db)\.", word)
