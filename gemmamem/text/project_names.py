"""Tells a mention of one project from words and paths that could be said of any."""

import re

_EVERYDAY = frozenset(
    """adr agent agents ai android api app application apps architecture assets auth backend base
    bin blog bot build changelog ci cli client cmd code common components config configs conftest
    constants contributing controllers core dashboard data db decisions demo deploy dev doc docs
    dotfiles e2e end env example examples features fixtures front back frontend full stack game
    global globals handlers hello helpers home hooks index infra init install integration internal
    ios layout lib library libs license lint local log logger logs main manage migrations mobile
    mocks mod models monorepo my new notes old open source package packages page pages personal pkg
    plan playground private project projects public readme release repo resources root routes run
    sample sandbox schema scratch script scripts server service services settings setup shared side
    site spec src start static store styles task tasks temp template templates test testing tests
    tmp todo tool tools types ui unit urls util utils view views web website work workspace world
    angular claude django docker fastapi flask gemini git go java javascript js kotlin linux next
    nextjs node npm pnpm postgres pre commit py pytest python rails react native ruby rust svelte
    swift ts typescript vim vite vue""".split()
)
_SOURCE = re.compile(r"[\w-]+\.(?:py|tsx?|jsx?|go|rs|rb|php|java|kt|swift|cs|cpp|c|sh|sql|vue)")
_KIND = r"(?:project|repo|repository|codebase|monorepo|app|service|package)"
_WORK = r"(?:releases?|database|builds?|ci|deploy\w*|backend|frontend|migrations|branch|commits)"


def is_distinctive(name: str) -> bool:
    words = re.findall(r"[^\W_]+", name.lower())
    return len(name) > 2 and not all(word in _EVERYDAY or word.isdigit() for word in words)


def is_distinctive_path(path: str) -> bool:
    *folders, last = path.split("/")
    if path.startswith("."):  # Tools choose these names.
        return False
    if any(map(is_distinctive, folders)):
        return True
    may_be_own = _SOURCE.fullmatch(last) or (folders and last.count(".") < 2)
    return bool(may_be_own) and is_distinctive(last.partition(".")[0])


def names_project(text: str, name: str) -> bool:
    """A name of one word may be in the dictionary too, so it must stand as a name does."""
    if re.search(r"[-_/\d]", name):
        return without_name(text, name) != text
    return stands_as_name(text, name)


def stands_as_name(text: str, name: str) -> bool:
    """Tell whether the sentence treats `name` as that of a project, as in "In shop, …"."""
    if not _may_name(text, name):
        return False
    word = _whole(name)
    as_a_name = (
        rf"`{word}`|\b(?:the|our|my|in|for) {word} {_KIND}\b|\b{_KIND}:? [\"']?{word}"
        rf"|\b(?:{_WORK} (?:of|for|in)|deploy(?:s|ing)?) {word}"
        rf"|(?:^|[.;] )(?:(?:in|for|on) {word}(?:,| we\b| use\b| run\b| always\b| never\b)"
        rf"|{word}(?::|'s| (?:uses|runs|deploys|needs|stores|requires|has|targets|is (?:built"
        r"|deployed|written|hosted))\b))"
    )
    return bool(re.search(as_a_name, text, re.IGNORECASE))


def without_name(text: str, name: str) -> str:
    """Return `text` less each mention of the project, which tells none of its facts apart."""
    if not _may_name(text, name):
        return text
    return re.sub(_whole(name), "", text, flags=re.IGNORECASE | re.ASCII)


def _may_name(text: str, name: str) -> bool:
    return name.lower() in text.lower() and is_distinctive(name)


def _whole(name: str) -> str:
    return rf"(?<![\w/@.-]){re.escape(name)}(?![\w-]|\.\w)"
