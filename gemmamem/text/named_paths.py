"""Picks out the files of a project that a sentence names. In doubt, a word is no path."""

import re
from collections.abc import Callable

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
    tools""".split()
)
#: A sentence that says a file is absent, unwanted, made on demand or somewhere else.
_NO_CLAIM = re.compile(
    r"\b(?:no longer|no|never|not|don'?t|avoid|without|instead of|remov\w+|delet\w+|renam\w+"
    r"|replac\w+|former\w*|used to|creat\w+|generat\w+|writ(?:es?|ten) to|outputs?|will|planned"
    r"|e\.g|for example|such as|like|named|called|if|each|every"
    r"|(?:other|another|separate) repo\w*)\b",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?:\./)?(?:[\w.-]+/)*(?:[\w.-]*\w\.(\w+)|[\w.-]+/)")


def named_paths(text: str, is_folder: Callable[[str], bool]) -> list[str]:
    """`is_folder` tells whether the project has a folder of some name."""
    found = []
    for clause in re.split(r"(?<=[.;!?。])\s+(?=[A-Z])|[;,]\s+(?!e\.g|like|such)|\s[-–—]\s", text):
        without_paths = re.sub(r"\S*[./]\w\S*", lambda m: m[0] if "e.g" in m[0] else "", clause)
        if _NO_CLAIM.search(without_paths):
            continue
        for token in re.split(r"[\s`\"]+", clause):
            word = re.sub(
                r"^(?:[('\[]|\*\*(?!/))+|(?::\d+|#\w+|'s|[)'\].,:;!?]|(?<!/)\*\*)+$", "", token
            )
            if (match := _PATH.fullmatch(word)) and _is_path(word, match[1], is_folder):
                found.append(word.removeprefix("./"))
    return list(dict.fromkeys(found))


def _is_path(word: str, extension: str | None, is_folder: Callable[[str], bool]) -> bool:
    first, slash, _ = word.partition("/")
    if ".." in word or word.startswith(("path/to/", "-")) or extension not in (None, *_EXTENSIONS):
        return False
    if slash and (first in (".", *_USUAL_FOLDERS) or is_folder(first)):
        return True
    if extension is None or (slash and "." in first[1:]):  # A branch prefix, or a host.
        return False
    if extension in _PACKAGED:
        return not slash and word.count(".") > 1 and not word.startswith(".")
    if not slash and extension in _BRANDED:
        return "_" in word or word.rpartition(".")[0] in _USUAL_NAMES
    # `response.json` is as likely code as a file, and `.d.ts` is a kind of file.
    return not re.match(r"\.|(?:res|req|resp|response|request|self|this|np|pd|db)\.", word)
