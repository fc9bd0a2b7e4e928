"""Picks out the paths, scripts, make targets and code symbols that a sentence names."""

import builtins
import re
from collections.abc import Callable, Iterator

from gemmamem.language.word_lists import word_list
from gemmamem.tidying.stale.existence import Mention, find_mentions

#: With these, `name/file` may as well be a module of a package, and a bare name a library.
_PACKAGED = frozenset("js mjs cjs css scss h hpp".split())
#: With these, a bare name may be a product or a host: discord.py, llama.cpp, docs.rs.
_BRANDED = frozenset("py rs sh cpp cc c rb".split())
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

_NAME = r"\w(?:[\w:-]*\w)?(?![\w:-]*[/<{*$=]|[\w:-]*\.\w|[\w-])"
_SCRIPT = re.compile(
    r"(?<![\w-])(npm|pnpm|yarn|bun)"
    r"(?: (?:(?:--filter|-F|--workspace|workspace)[ =][^\s`]+|-r|-w|-s|--silent))*"
    rf"( run(?:-script)?)? ({_NAME})",
    re.ASCII,
)
_MAKE = re.compile(rf"(?<![\w-])make(?: (?:-j ?\d*|-[sBk]|\w+=[^\s`]+))* ({_NAME})", re.ASCII)
_BUILT_IN = frozenset(
    [("pnpm", "deploy"), ("pnpm", "clean"), ("bun", "build"), ("pnpm", "docs")]
    + [(tool, "test") for tool in ("pnpm", "yarn", "bun")]
)
_RUNS = re.compile(r"\b(?:run|runs|running|with|via)\s+$", re.IGNORECASE)
_ANOTHER_PLACE = re.compile(r"--if-present|--prefix|--cwd|--dir|\s-[Cf]\b|\bcd [~/.]|\bssh ")

_SPAN = re.compile(r"`[^`]+`")
_SYMBOL = re.compile(r"`([A-Za-z_]\w*)((?:(?:\.|::|#)\w+)*)(\([^`]*\))?`|`<(\w+) ?/?>`", re.ASCII)
_PROGRAMMER_NOUN = re.compile(
    r"\b(?:class|function|method|helper|hook|component|constant|struct|interface|trait|enum|model"
    r"|decorator|fixture|wrapper|macro|type|defined|lives|our|extends?|inherits?|subclass)\b",
    re.IGNORECASE,
)
#: A name in capitals is as likely a product's, such as PostgreSQL, unless it ends like this.
_ROLE = re.compile(
    r"(?:Service|Controller|Repository|Manager|Client|Handler|Provider|Factory|Store|Error|Helper"
    r"|Exception|Logger|Util|Utils|Mapper|Resolver|Guard|Module|Session|Scheduler"
    r"|Adapter|Builder|Middleware|Worker|Job|Processor|Validator|Parser|Gateway|Cache"
    r"|Registry|Config|Model|View|Form|Calculator|Serializer|Queue|Router|Engine|Context)$"
)
#: Names of these kinds live in a database, a service or somebody else's code.
_NOT_OUR_CODE = re.compile(
    r"\b(?:librar\w+|packages?|crates?|gems?|dependenc\w+|framework|plugin|extension|sdk|stdlib"
    r"|built-?in|standard|native|third-party|install\w*|prefers?|branch\w*|buckets?"
    r"|tables?|columns?|index|schemas?|cluster|queue|topic|channel|label|tag|user(?:name)? is"
    r"|account|role|profile|host|env|environment|secret|header|option|setting|flag|rule|tools?"
    r"|field|parameter|command|naming|mcp|api returns|my|database(?! access| call| quer))\b",
    re.IGNORECASE,
)
_OWNER_BEFORE = re.compile(
    r"(?:(?<!project)(?<!app)['\u2019]s?|\S [A-Z][\w.]+) $|\b(?:[Ii]n|[Ww]ith|[Oo]n) [A-Z][a-z]"
    r"|^(?!Note|Important|It|This)[A-Z]\w+(?: v?[\d.]+)?(?::| uses| has| provides| offers| needs) "
)
_OWNER_AFTER = re.compile(
    r"^(?: \w+)? (?:from (?!the |an? |our |`?\w+/)|(?:in|of) [A-Z][a-z])|\bcomes? from\b"
)


def named_paths(text: str, is_folder: Callable[[str], bool]) -> Iterator[Mention]:
    """Yield the paths in `text`. `is_folder` tells whether the project has such a folder."""
    if "/" not in text and not re.search(r"\w\.\w", text):
        return
    for mention in find_mentions(text, _TOKEN):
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
    """Yield the paths in `text`, except those of what is built or installed."""
    for mention in named_paths(text, is_folder):
        if _listed("built-folders").isdisjoint(mention.name.split("/")):
            yield mention


def is_anchored(path: str, is_folder: Callable[[str], bool]) -> bool:
    """Tell whether `path` starts in a folder that this project has, or that most have."""
    first, slash, _ = path.partition("/")
    return bool(slash) and (first in (".", *_listed("usual-folders")) or is_folder(first))


def named_scripts(text: str) -> Iterator[Mention]:
    """Yield the package scripts in `text`, such as "lint" in `npm run lint`."""
    for mention, match in _commands(text, _SCRIPT):
        tool, run, name = match.groups()
        if not _is_quoted(mention) and name in _listed("prose"):
            continue
        is_task = ":" in name or (
            name.partition("-")[0] in _listed("scripts") and (tool, name) not in _BUILT_IN
        )
        if run and tool in ("npm", "pnpm"):
            is_script = name not in ("env", "start", "restart")
        else:
            is_command = run or ":" in name or _is_quoted(mention) or _RUNS.search(mention.before)
            is_script = tool != "npm" and is_task and bool(is_command)
        if is_script and name.lower() not in ("x", "foo", "name", "script"):
            yield mention._replace(name=name)


def named_targets(text: str) -> Iterator[Mention]:
    """Yield the make targets in `text`, such as "test" in `make test`."""
    for mention, match in _commands(text, _MAKE):
        name = match[1]
        if _is_quoted(mention):
            is_target = mention.before.endswith(("`", "&& ", "; ", "$ "))
        else:
            is_target = name not in _listed("prose") and bool(_RUNS.search(mention.before))
        if is_target and name.lower() not in ("x", "foo", "name", "target"):
            yield mention._replace(name=name)


def named_symbols(text: str) -> Iterator[Mention]:
    """Yield the identifiers in code spans that seem to be the project's own."""
    if "`" not in text:
        return
    for mention in find_mentions(text, _SPAN):
        match = _SYMBOL.fullmatch(mention.name)
        if not match:
            continue
        head, members, call, tag = match.groups()
        prose = _SPAN.sub("", f"{mention.before} {mention.after}")
        if (
            _is_own(head or tag, prose, is_code=bool(call or tag), has_members=bool(members))
            and not _NOT_OUR_CODE.search(prose)
            and not _OWNER_BEFORE.search(mention.before)
            and not _OWNER_AFTER.search(mention.after)
        ):
            yield mention._replace(name=head or tag)
            if members and call:
                yield mention._replace(name=re.split(r"[.:#]", members)[-1])


def _is_bare_path(word: str, *, quoted: bool) -> bool:
    """Tell whether a word with no extension and no last slash is a path.

    `docs/fix` may be a branch, and `app/web` a choice.
    """
    first, slash, rest = word.partition("/")
    if not slash or ".." in word or rest in _listed("usual-folders"):
        return False
    return first in (".", "src") or (
        quoted and first in _listed("usual-folders") - {"docs", "test"}
    )


def _is_path(word: str, extension: str | None, is_folder: Callable[[str], bool]) -> bool:
    first, slash, _ = word.partition("/")
    if ".." in word or word.startswith("-") or extension not in (None, *_listed("extensions")):
        return False
    if is_anchored(word, is_folder):
        return True
    if extension is None or (slash and "." in first[1:]):  # A branch prefix, or a host.
        return False
    if extension in _PACKAGED:
        return not slash and word.count(".") > 1 and not word.startswith(".")
    if not slash and extension in _BRANDED:
        return "_" in word or word.rpartition(".")[0] in _listed("usual-files")
    # `response.json` is as likely code as a file, and `.d.ts` is a kind of file.
    return not re.match(r"\.|(?:res|req|resp|response|request|self|this|np|pd|db)\.", word)


def _commands(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[Mention, re.Match[str]]]:
    if pattern.search(text) and not _ANOTHER_PLACE.search(text):
        for mention in find_mentions(text, pattern):
            if match := pattern.fullmatch(mention.name):
                yield mention, match


def _is_quoted(mention: Mention) -> bool:
    return mention.before.count("`") % 2 == 1


def _is_own(name: str, prose: str, *, is_code: bool, has_members: bool) -> bool:
    if _is_well_known(name) or re.match(r"__|assert[A-Z]|.*_$", name) or len(name) < 5:
        return False
    if name.isupper():  # More often a variable of the environment.
        return "_" in name and "constant" in prose.lower()
    if not re.search(r"[a-z\d][A-Z]|[a-z\d]_[a-z]", name):
        return False
    if name[0].isupper():
        return is_code or bool(_ROLE.search(name) or _PROGRAMMER_NOUN.search(prose))
    return not has_members and not re.match(r"[a-z][A-Z]|macOS", name)


def _is_well_known(name: str) -> bool:
    return name in _listed("well-known-symbols") or name in vars(builtins)


def _listed(section: str) -> frozenset[str]:
    return word_list("code-names", section)
