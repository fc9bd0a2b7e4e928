"""Picks out the code symbols in backticks that seem to be the project's own, not a library's."""

import builtins
import re
from collections.abc import Iterator

from gemmamem.text.presence import Mention, mentions

_SPAN = re.compile(r"`[^`]+`")
_SYMBOL = re.compile(r"`([A-Za-z_]\w*)((?:(?:\.|::|#)\w+)*)(\([^`]*\))?`|`<(\w+) ?/?>`", re.ASCII)
_WELL_KNOWN = frozenset(
    """useState useEffect useMemo useCallback useRef useContext useReducer useLayoutEffect useId
    useTransition useQuery useMutation useRouter useForm useSelector useDispatch forwardRef
    getServerSideProps getStaticProps structuredClone setTimeout setInterval parseInt parseFloat
    localStorage sessionStorage innerHTML querySelector addEventListener requestAnimationFrame
    encodeURIComponent flatMap forEach toSorted beforeEach afterEach beforeAll afterAll toEqual
    toBe toStrictEqual toMatchSnapshot getByRole getByText getByTestId waitFor userEvent className
    AbortController URLSearchParams FormData TypedDict NamedTuple BaseModel StringBuilder HttpClient
    ThreadPoolExecutor lru_cache cached_property tmp_path select_related prefetch_related
    bulk_create read_csv unique_ptr shared_ptr make_unique snake_case camelCase PascalCase
    UPPER_CASE node_modules pg_dump pg_restore site_packages""".split()
) | frozenset(dir(builtins))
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


def named_symbols(text: str) -> Iterator[Mention]:
    if "`" not in text:
        return
    for mention in mentions(text, _SPAN):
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


def _is_own(name: str, prose: str, *, is_code: bool, has_members: bool) -> bool:
    if name in _WELL_KNOWN or re.match(r"__|assert[A-Z]|.*_$", name) or len(name) < 5:
        return False
    if name.isupper():  # More often a variable of the environment.
        return "_" in name and "constant" in prose.lower()
    if not re.search(r"[a-z\d][A-Z]|[a-z\d]_[a-z]", name):
        return False
    if name[0].isupper():
        return is_code or bool(_ROLE.search(name) or _PROGRAMMER_NOUN.search(prose))
    return not has_members and not re.match(r"[a-z][A-Z]|macOS", name)
