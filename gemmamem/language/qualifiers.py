"""Words that make a heading or a lead-in change the meaning of what stands below it.

A needless match only makes a memory longer, and a miss can reverse one, so the lists are generous.
"""

import re
import unicodedata

# By language. `*` stands for any letters.
_WORDS = """
    never not no none nothing nor dont* *n't *n'ts cannot avoid* forbid* prohibit* ban bans banned
    disallow* deny* denied denylist* blocked blocklist* blacklist* discourag* deprecat*
    obsolete outdated legacy
    anti-pattern* antipattern* bad wrong incorrect mistake* pitfall* smell* dislike* hate* refrain*
    reject* abandon* unsupported unsafe unwanted unacceptable harmful danger* taboo* illegal stop
    skip* ignor* exclu* restrict* off-limits out-of-scope non-goal* nongoal* instead without
    only unless except* if when whenever while until before after during optional* temporar*
    windows macos linux ios android production staging
    nunca jamas evit* prohibid* prohibicion* ningun* nada sin solo solamente salvo excepto si cuando
    nao jamais proibi* vedad* nenhum* sem apenas somente exceto quando se
    ne pas interdi* proscri* bannir defendu* deconseill* aucun* sans seulement uniquement sauf
    quand lorsqu*
    non mai vietat* diviet* nessun* senza soltanto tranne
    nie niemals nicht* kein* *vermeid* verbot* untersagt unterlass* tabu* ohne nur ausser wenn falls
    nooit niet geen vermijd* verbod* alleen tenzij zonder
    aldrig aldri inte ikke undvik* undga* unnga* forbjud* forbud* endast bara kun
    nigdy unika* zakaz* zabron* tylko jesli gdy bez nikdy nepouz* nedel* pouze
    не нет ни никогда нельзя запре* избега* недопустим* только если когда кроме без
    ні ніколи заборон* уника* лише тільки якщо
    asla yasak* kacın* yapma* yapılma* kullanma* degil sadece yalnızca
    jangan tidak bukan hindari* dihindari dilarang larangan hanya jika kecuali
    khong đung cam tranh chi neu
    ποτε μην δεν απαγορ* αποφ* μονο
    لا ولا ابدا ممنوع* الممنوع* محظور* المحظور* تجنب* يمنع عدم فقط اذا هرگز نباید نکنید
    לא אל אסור* לעולם להימנע רק אם
    नहीं न मत कभी बचें मना वर्जित निषिद्ध केवल सिर्फ अगर यदि না কখনো নিষিদ্ধ শুধু
"""
# These are written without spaces, or joined to their endings.
_PARTS = """
    不 禁 勿 别 別 避 莫 杜绝 拒绝 反模式 错误 錯誤 弃用 仅 僅 只 除非 除外 如果 时 時
    ない ません べからず ダメ だめ 非推奨 アンチパターン のみ だけ 場合 限
    금지 절대 않 말 마세 마십 마라 피하 피해 피할 지양 안됨 경우 때 에서만 전용
    ห้าม อย่า ไม่ หลีกเลี่ยง เฉพาะ
    ❌ ❎ ✗ ✘ ✖ 🚫 ⛔ 🛑 👎 🙅
"""
_OPENERS = "for on in at with inside under within para en pour sur dans fur bei im auf для на в при"
_POINTERS = """
    following follows these below siguiente* estos estas seguinte* abaixo suivant* suit ci-dessous
    ces seguent* folgend* diese* volgende ponizsz* следующ* ниже наступн* berikut asagıdaki*
"""
_POINTER_PARTS = "以下 下列 如下 下記 次の 다음 아래"
#: A heading of only these words names no subject. "Python" or "Tests" would.
_TITLE_WORDS = """
    my our the and general project personal user auto notes note memory memories index rules
    instructions guidelines conventions preferences facts overview readme md claude qwen gemini
    agents agent copilot cursor codex notas notizen заметки メモ 笔记
"""


def _folded(text: str) -> str:
    """Drop case and accents, which people type in many ways."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\u064b-\u0655]", "", letters))


def _any_word(words: str) -> str:
    choices = (re.escape(word).replace(r"\*", r"\w{0,20}") for word in _folded(words).split())
    return rf"(?<![^\W_])(?:{'|'.join(choices)})(?![^\W_])"


_QUALIFIER = re.compile("|".join([_any_word(_WORDS), *_PARTS.split(), "^" + _any_word(_OPENERS)]))
_POINTER = re.compile("|".join([_any_word(_POINTERS), *_POINTER_PARTS.split()]))
_TITLES = set(_folded(_TITLE_WORDS).split())
_FILLER = re.compile(_any_word("do must should ever use to things what patterns a faire hacer"))


def qualifies(text: str) -> bool:
    """Say whether `text` forbids or limits."""
    return bool(_QUALIFIER.search(_folded(text)))


def is_plain_title(text: str) -> bool:
    """Say whether a heading, such as "Notes", cannot limit what stands below it."""
    return set(re.findall(r"\w+", _folded(text))) <= _TITLES and not qualifies(text)


def only_qualifies(text: str) -> bool:
    """Say whether `text` is such as "Never" or "Do not", with nothing that it is about."""
    if len(text) > 40:
        return False
    rest, found = _QUALIFIER.subn("", _folded(text))
    return bool(found) and not any(map(str.isalnum, _FILLER.sub("", rest)))


def points_ahead(text: str) -> bool:
    """Say whether `text` speaks of what follows it."""
    return bool(_POINTER.search(_folded(text)))
