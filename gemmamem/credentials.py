"""Finds credentials in text, and withholds, blanks or refuses them.

They are recognised by their published formats or their labels, which raises few false alarms.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from gemmamem.errors import RefusedError

REDACTED = "[redacted]"  # In text that a model reads.
WITHHELD = "[credential withheld]"
#: Raise it when more is found than before, so that text stored as clean is searched again.
RULES_VERSION = 1
_START = r"(?<![A-Za-z0-9])"  # An underscore before it may be emphasis.
_ESCAPE = re.compile(r"\\(?=[!#-&(-/:-@\[\]^_{-~])")  # Formatters write `ghp\_…`.
_VALUE = r"(?=[^\s\"'`]{0,200}\d)(?=[^\s\"'`]{0,200}[A-Za-z])"
#: Not a variable, a path, an algorithm, a product, an amount or a name made of words.
_NO_NAME = (
    r"(?![$<{\[/~.%]|\w+://|[A-Z0-9]+_[A-Z0-9_]+\b)"
    r"(?!(?i:(?:base|sha|utf|aes|rsa|md|argon|pbkdf|oauth)-?\d|1password)|\d{1,3}-[a-z]+\b(?!-))"
    r"(?![a-z][a-z0-9]*(?:[-_./](?:[a-z]+\d?|\d{1,2}))+(?![\w+=-]))"
)
_SIGN = r"[\w+/=!@#$%^&*-]"
#: The value after any label.
_LABELLED = rf"{_NO_NAME}{_VALUE}({_SIGN}{{12,}})(?![\w(])"
#: A shorter one counts if it looks random: both cases, and letters between digits.
_RANDOM = (
    rf"{_NO_NAME}(?={_SIGN}{{0,99}}[a-z])(?={_SIGN}{{0,99}}[A-Z])"
    rf"(?={_SIGN}{{0,99}}\d[A-Za-z]{_SIGN}{{0,99}}\d)({_SIGN}{{8,}})(?![\w(])"
)
#: People choose short passwords. One has a digit or a sign.
_PASSWORD = (
    rf"{_NO_NAME}(?!\w+=|\d\d?[a-z]+\b)(?=[\w+/=!^.-]{{0,99}}(?:\d|[@#$%&*]\w))"
    rf"((?:{_SIGN}|\.(?=\w)){{6,}})(?![\w(])"
)
_QUOTE = r"[\"'`]?"
_ASSIGNED = (
    r"[\"'*`]{0,2}(?: {0,20}[:=](?:\*{1,2} )? {0,20}| is:? (?:now |still |currently )?)" + _QUOTE
)
_PASSWORD_LABEL = r"(?:password|passwd|passphrase|passcode|(?<![a-z])pwd|_pass|(?-i:\bPASS))"
_KEY_LABEL = r"(?:password|passwd|secret|token|(?:api|access|secret)[ _-]?key)"
_OPTIONS = r"(?:-\S{1,99} (?:[^\s-]\S{0,99} )?|\S{1,99}[.:]\S{1,99} ){0,9}"
_PLACEHOLDER = r"[$<{\[%*]|\.\.\.|[A-Z_]+\b|(?i:(?:your|my)?[_-]?(?:password|secret|token|xxx+)\b)"
#: "… for the staging database"
_WHOSE = r"(?: (?:for|of|to|on|at)(?: [\w@.'`-]{1,40}){1,6}?)?"
#: "Password", "secret", "token" and "key" in other languages, in lower case.
_LABELS = tuple(
    """passwort,kennwort,geheimnis,schlüssel,schluessel,mot de passe,clé,clef,jeton,contraseña
    contrasena,clave,secreto,senha,chave,segredo,parola,chiave,segreto,wachtwoord,sleutel,hasło
    klucz,heslo,lösenord,adgangskode,passord,salasana,jelszó,şifre,anahtarı,mật khẩu,kata sandi
    пароль,токен,секрет,ключ,κωδικός
    密码,密碼,口令,密钥,秘钥,密鑰,金鑰,令牌,パスワード,暗証番号,トークン
    シークレット,キー,秘密鍵,비밀번호,패스워드,암호,토큰,시크릿,api 키,api키
    كلمة المرور,كلمة السر,رمز عبور,گذرواژه,סיסמה,पासवर्ड,รหัสผ่าน""".replace("\n    ", ",").split(",")
)
#: An English label in a sentence of another language.
_BORROWED = (
    *"：＝是为為は은는",
    *(
        f"{label} {word}"
        for label in ("password", "token")
        for word in "ist l es é è d p f о д э".split()
    ),
)
#: These languages say whose it is after the label: "mot de passe de la base", "пароль от базы".
_OWNER = r"(?: (?:api|d['’]\w{1,20}|(?:für|zu[mr]|de[lrs]?|d[aiou]|pour|para|per|voor|от|для|к)\b))"
_IS = (
    r"(?:[ \xa0\u202f]{0,20}[:=：＝] {0,20}| (?:is|ist|lautet|est|es|é|è|to|это|là|adalah|هي) "
    r"| [-–—] | ?(?:是|为|為|は|[은는])[:：、]? ?)"
)
_FOREIGN = (
    rf"(?ui:(?:{'|'.join(_LABELS)}|password|token|secret|key)[\"'*]{{0,2}}"
    rf"(?:{_OWNER}(?: [\w'’-]{{1,30}}){{0,4}}?)?{_IS}[\"'`«„“「]?)"
)


class _Kind(NamedTuple):
    """A kind of credential.

    The patterns are slow to compile and to run, and words such as "token" are common. So each is
    tried only on the lines that have one of its `keywords`.
    """

    name: str
    keywords: tuple[str, ...]
    pattern: str  # Where it has a group, that is the credential.
    needs_mixed_word: bool = False  # It matches only a long word with letters and digits.
    spans_lines: bool = False


_KINDS = [
    _Kind(
        "a private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
        r"(?:[\s\S]{0,9000}?-----END [A-Z ]{0,50}-----|(?:\s+[A-Za-z0-9+/=]{16,})*)",
        spans_lines=True,
    ),
    _Kind(
        "an AWS access key", ("akia", "asia"), _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"
    ),
    _Kind(
        "a Google credential",
        ("aiza", "ya29.", "gocspx-"),
        _START + r"(?:AIza[\w-]{30,}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{20,})",
    ),
    _Kind(
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        _START + r"(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    ),
    _Kind("a GitLab token", ("glpat-",), _START + r"glpat-[\w-]{20,}"),
    _Kind(
        "a Slack credential",
        ("xox", "xapp-", "hooks.slack"),
        _START
        + r"(?:(?:xox[a-z]|xapp)-\d[A-Za-z0-9-]{9,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,})",
    ),
    _Kind(
        "a Stripe key",
        ("k_live_", "k_test_", "whsec_"),
        _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    ),
    _Kind("an Azure key", ("accountkey=",), r"(?<=AccountKey=)[A-Za-z0-9+/]{40,}=*"),
    _Kind(
        "an HTTP password",
        ("authorization: basic",),
        r"(?i:authorization: basic )[A-Za-z0-9+/]{16,}=*",
    ),
    _Kind(
        "an API key", ("sk-",), r"(?<![\w-])sk-(?:[a-z0-9]{2,10}-){0,2}(?=[\w-]*\w{16})[\w-]{20,}"
    ),
    _Kind(
        "an access token",
        ("npm_", "hf_", "pypi-", "sg.", "gsk_", "xai-", "dop_v1_"),
        _START + r"(?:(?:npm_|hf_|gsk_|xai-|dop_v1_)[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}"
        r"|SG\.[\w-]{20,}\.[\w-]{30,})",
    ),
    _Kind("a JSON web token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    _Kind("a Telegram bot token", (":aa",), r"(?<!\d)\d{8,12}:AA[\w-]{30,}"),
    _Kind("a bearer token", ("bearer ",), rf"\b[Bb]earer {_VALUE}[\w.~+/=-]{{20,}}"),
    _Kind(
        "a password in a URL",
        ("://",),
        r"(?<=://)[^\s:/@]{0,200}:(?![$<{\[%*]|\.\.\.)[^\s/]{1,200}(?=@[\w\[])",
    ),
    _Kind(
        "a password or key",
        ("passw", "secret", "token", "key"),
        rf"(?i:{_KEY_LABEL}{_ASSIGNED}){_LABELLED}"
        rf"|(?i:{_KEY_LABEL}(?:{_WHOSE}{_ASSIGNED}|(?: \w{{1,9}}){{0,3}} to | ){_QUOTE}){_RANDOM}",
        needs_mixed_word=True,
    ),
    _Kind(
        "a password",
        ("pass", "pwd"),
        rf"(?i:{_PASSWORD_LABEL}{_WHOSE}{_ASSIGNED}|--password {_QUOTE}){_PASSWORD}",
    ),
    _Kind(
        "a password in a command",
        ("mysql", "sshpass ", " login ", "redis-cli "),
        rf"\b(?:mysql\w{{0,9}} {_OPTIONS}-p|(?:sshpass|(?:docker|podman|az) login) {_OPTIONS}-p ?"
        rf"|redis-cli {_OPTIONS}-a ){_QUOTE}{_PASSWORD}",
    ),
    _Kind(
        "a password in a command",
        ("curl",),
        rf"\bcurl(?:\.exe)? [^\n]{{0,300}}?(?<= )(?:-[a-zA-Z]*u ?|--user[ =]){_QUOTE}"
        rf"[^\s:]{{1,99}}:(?!{_PLACEHOLDER})([^\s\"'`]{{6,}})",
    ),
    _Kind(
        "a password or key",
        (*_LABELS, *_BORROWED),
        rf"{_FOREIGN}(?:{_LABELLED}|{_RANDOM})",
        needs_mixed_word=True,
    ),
]
_KEYWORDS = [keyword for kind in _KINDS for keyword in kind.keywords]
_ASCII_KEYWORDS = list(dict.fromkeys(filter(str.isascii, _KEYWORDS)))
#: Looser patterns, for `blanked`. The group is the label, which stays.
_SUSPECT = [
    r"(?i)((?:pass|pwd|secret|token|key)\w{0,20}[\"']? {0,20}[:=] {0,20})"
    r"(?:\"[^\"\n]*\"|[^\s]{6,})",
    r"(?i)((?:password|passphrase|passcode|secret|token|key|pin) is )(?=\S{0,99}[\d@#$%&*])\S+",
    rf"({_FOREIGN})(?=\S{{0,99}}[\d@#$%&*])[!-~]{{4,}}",
    r"(?i)(--(?:password|token|api-key|secret) |(?:-u|--user) [^\s:]{1,99}:)\S+",
    r"()(?<![\w+/-])(?=[\w+-]{0,99}?\d[\w+-]{0,99}?\d[A-Za-z])[\w+-]{24,}={0,2}",
]


class Credential(NamedTuple):
    kind: str
    start: int
    end: int


def find_credentials(text: str) -> list[Credential]:
    """Return the credentials in `text`, in order and without overlaps."""
    if "\\" not in text:
        return _find(text) if text else []
    # The search skips a formatter's backslashes. These are their offsets in the text without them.
    escapes = [escape.start() - n for n, escape in enumerate(_ESCAPE.finditer(text))]
    return [
        Credential(kind, start + bisect_left(escapes, start), end + bisect_left(escapes, end))
        for kind, start, end in _find(_ESCAPE.sub("", text))
    ]


def redacted(text: str, mark: str = WITHHELD) -> str:
    """Return `text` with `mark` in the place of each credential."""
    for _, start, end in reversed(find_credentials(text)):
        text = text[:start] + mark + text[end:]
    return text


def blanked(text: str) -> str:
    """Return `text` for a model to read. A false alarm costs little here, so more is blanked."""
    text = redacted(text, REDACTED)
    for pattern in _SUSPECT:
        text = re.sub(pattern, rf"\1{REDACTED}", text)
    return text


def redaction_notice(place: str, kind: str) -> str:
    return (
        f"{place} holds what looks like {kind}. gemmamem blanks it, but an agent that loads the "
        "file gets it. Remove it; if it is no secret, add `allowed` to the memory's stamp."
    )


def refuse_credentials(fact: str) -> None:
    """Raise if `fact` holds a credential. The message does not repeat it."""
    if found := find_credentials(fact):
        raise RefusedError(
            f"The fact holds what looks like {found[0].kind}, so it was not saved: memories are "
            "sent to a model and may be committed. Save where the secret is kept instead.",
            remedy="allow-secret",
        )


def _find(text: str) -> list[Credential]:
    lower = text.lower()
    keywords = _ASCII_KEYWORDS if lower.isascii() else _KEYWORDS
    present = set(filter(lower.__contains__, keywords))
    if not present:  # The usual case.
        return []
    matches = [
        Credential(kind.name, *match.span(match.lastindex or 0))
        for kind in _KINDS
        if not present.isdisjoint(kind.keywords)
        for start, end in _places_to_try(text, kind, present.intersection(kind.keywords))
        for match in re.compile(kind.pattern, re.ASCII).finditer(text, start, end)
    ]
    found: list[Credential] = []
    for match in sorted(matches, key=lambda match: match.start):
        if found and match.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, match.end))
        else:
            found.append(match)
    return found


def _places_to_try(text: str, kind: _Kind, keywords: set[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch of `text` that may hold this kind."""
    if kind.spans_lines:
        yield 0, len(text)
        return
    has_keyword, start = re.compile("|".join(map(re.escape, sorted(keywords)))).search, 0
    for line in text.split("\n"):
        if has_keyword(line.lower()) and (not kind.needs_mixed_word or _has_mixed_word(line)):
            yield start, start + len(line)
        start += len(line) + 1


def _has_mixed_word(line: str) -> bool:
    words = re.findall(r"\S{8,}", line, re.ASCII)
    return any(re.search("[0-9]", word) and re.search("[A-Za-z]", word) for word in words)
