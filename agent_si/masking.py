"""Finding secrets in text and masking them.

One pass finds trigger words, and a rule's pattern is tried only where one of its triggers starts. Time stays linear
because a pattern reads a bounded stretch before it can fail, and no rule is tried inside what it has already masked.
Masking cannot be undone, so a value that reads as code, prose or a placeholder stays.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from agent_si.text import well_formed

MASK = "[secret]"
MOST_KNOWN = 30
"""Each known secret costs a pass over the text."""


def mask(text: str, known: Collection[str] = ()) -> str:
    """With each secret replaced by `[secret]` and the words around it kept. `known` ones go wherever they stand."""
    return masked(text, known)[0]


def masked(text: str, known: Collection[str] = ()) -> tuple[str, list[str]]:
    """The same, and the distinctive secrets that it found, which may come again without the words that name them."""
    kept, found, position = [], [], 0
    for start, end in secret_spans(text):
        kept.append(text[position:start])
        found.append(text[start:end])
        position = end
    text, found = MASK.join([*kept, text[position:]]), distinctive(found) if found else []
    for secret in sorted({*found, *known}, key=len, reverse=True) if found or known else ():
        text = text.replace(secret, MASK)
    return text, found


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in secret_spans(text)]


def distinctive(secrets: Iterable[str]) -> list[str]:
    """Those that could be nothing else. A password such as `postgres` is also a word, and stays where it is one."""
    shape = r"(?=.*\d)(?=.*[A-Za-z])\S{7,}"
    return [secret for secret in dict.fromkeys(secrets) if _is(shape, secret[:_LONGEST_READ])][:MOST_KNOWN]


def secret_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each secret, sorted and not overlapping."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted(_found(text)):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def is_secret(key: str, value: str) -> bool:
    """Whether a fact would store a secret: its value holds one, or its key names one and the value could be it."""
    quoted = value.strip().strip("\"'`").replace('"', "'")
    return bool(secret_spans(value) or secret_spans(f'{key}="{quoted}"'))


def _found(text: str) -> Iterator[tuple[int, int]]:
    triggers, rules = _triggers()
    masked_to: dict[_Rule, int] = {}
    for index, start, _ in triggers.find_matches_as_indexes(text if text.isascii() else well_formed(text), True):
        rule = rules[index]
        if start >= masked_to.get(rule, 0) and (match := _regex(rule.pattern).match(text, start)) and rule.check(match):
            start, end = match.span("value")
            if end - start == _LONGEST_READ and (rest := _regex(f"{_BARE}+").match(text, end)):
                end = rest.end()
            masked_to[rule] = end
            yield start, end


@cache
def _triggers() -> tuple[AhoCorasick, list["_Rule"]]:
    words, rules = zip(*((word, rule) for rule in _RULES for word in rule.triggers.split()), strict=True)
    return AhoCorasick(words, implementation=Implementation.DFA), list(rules)


@cache
def _regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _is(pattern: str, value: str) -> bool:
    return _regex(pattern).fullmatch(value) is not None


def _has(pattern: str, value: str) -> bool:
    return _regex(pattern).search(value, 0, _LONGEST_READ) is not None


# What a value looks like.

_LONGEST_READ = 200
"""A longer value is judged by this much of it, and masked whole."""

_PLACEHOLDER = (
    r"^(?:\$[A-Z_][A-Z_\d]*$|\$[a-zA-Z_]+$|\$\d$|\$env:|\$\(|[#%]?[{(<\[].*[})>\]]s?$|%\w+%?$|\+.*\+$|[,)]|\W*$)"
    r"|^[~.]{0,2}/[a-z._-]+(?:/|$)|^\w+://|\$\{|\{\w*\}|\[secret|\.\.\.|…|\*\*\*"
    r"|(?i:xxxx|^x+$|(?:\b|_)your|[_-]here$|^example|placeholder|redacted|change.?me$)"
)
_NO_SECRET = (
    r"(?i)(?:(?:db|my|the|new|old|user|api|access|secret)[ _-]?)?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key)s?"
    r"|true|false|null|none|nil|undefined|yes|off|str|string|text|bytes|bool|boolean|number|any|required|optional"
    r"|hidden|empty|unset|unknown|vault|1password|bitwarden|lastpass|keychain|[bs]crypt|pbkdf2|2fa"
    r"|(?:sha|md|aes|argon|base|utf|oauth)-?\d+(?:id)?|[\w-]+-[a-z]{3,}ed"
)
_NAMING = r"(?i)pass|pwd|secret|token|key|credential|auth"
_VARIABLE_WORD = r"Pass|Secret|Token|(?i:cred|auth|name|user|input|value|data|arg|param|config|plain|hash|answer)"
_CODE = (
    r"[#%$]?[{(<\[].*|[\w.]*(?:Private|Public|Secret)Key\w*"
    r"|[!*&@:-]{0,2}[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$]\w*)*"
    r"(?:[(\[<](?:[A-Za-z_$({\[][\w$.,:=(\[]*|[\d:-]*)(?:[)\]>].*)?|(?:\.|->|::)[A-Za-z_]+!?)"
)
_ENGLISH = (
    r"(?i).{,5}|.*(?:ed|ing|ly|[ai]ble|ive|al|ous|[ae]n(?:t|ce)|less|ful|[st]ion|ity|[ao]ry|ic|[^s]s|where|text)"
    r"|.*(?:correct|valid|secure|safe|written|known|chosen|given|taken|broken|stolen|gotten|enough|ready|case|proof)"
    r"|strong(?:er)?|weaker|longer|shorter|better|simple|complex|unique|random|private|default|n?either|another"
    r"|inside|within|before|behind|itself|similar|unclear|tricky|legacy|expire|change|update|prompt|obsolete"
)
_GENERATED = r"(?=.*[a-z])(?=.*[A-Z])(?=(?:\D*\d){3})[A-Za-z\d]{24,}"
_BASE64 = r"(?=.*[a-z])(?=.+[A-Z])(?:[A-Za-z\d+/=]{4})+"
_SENTENCE = r"(?i)\b(?:the|an?|is|are|in|on|at|to|of|for|from|by|via|with|not|no|and|or|must|see|ask|use|enter|every)\b"
_PROSE = (
    r"\b(?:\w+(?:ed|ing|ly)|too|very|still|now|just|only|way|quite|rather|pretty|somewhere|been|this|that|here|there"
    r"|than|long|short|weak|wrong|same|under|over|about|always|never|again|what|something)\b"
)


def _is_given(value: str) -> bool:
    """Not a placeholder, a reference or a word that stands where a secret would."""
    return len(value) >= 3 and not _has(_PLACEHOLDER, value) and not _is(_NO_SECRET, value)


def _is_random(value: str) -> bool:
    """Unlike any word or identifier."""
    mixed = _has(r"\d.*[A-Za-z]|[A-Za-z]\d{3}|\d{6}|(?:[a-z]{1,2}[A-Z]{1,3}){4}", value) and _has("[A-Za-z]", value)
    return len(value) >= 8 and " " not in value and (mixed or _is(r"[A-Za-z\d]{32,}", value))


def _is_password(value: str) -> bool:
    """Has digits or symbols that no word has, and is no mere quantity."""
    return _has(r"\d|[A-Za-z][!@#$%^&*+]+[A-Za-z]", value) and not _is(r"\d{1,3}(?:[+%.-].*|[a-z]{1,2})?", value)


def _is_made_up(word: str) -> bool:
    """Letters only, yet not a word that people say about a password."""
    usual = word in ("admin", "root", "postgres")
    return usual or (_is(r"[A-Za-z]+!*|[a-z]+(?:-[a-z]{3,}){2,}", word) and not _is(_ENGLISH, word.rstrip("!")))


# The checks that rules make on a match.

_SECRET_KEY = (
    r"(?i:api|access|secret|private|auth|encryption|signing|master|licen[cs]e|client|app|account|service|subscription"
    r"|admin|deploy|shared|openai|anthropic|stripe)[ _.-]?$|[A-Z]_$"
)
_OTHER_NAME = (
    r"(?i)(?:public|publishable|primary|foreign|cache|idempotency|partition|sort|storage|project|ssh|page|next|[be]os|pad)"
    r"[ _]?(?:key)?$|[\d}*]:$|\[secret\]_?$"
)
_CLAUSE_END = r"^(?:[.,;!)]?[ \t\r]*(?:\n|$)|[.,;!)] | (?:and|but|for|on|so|if|now|btw|please) | [(#-])"


def _before(match: re.Match[str], length: int = 40) -> str:
    """What leads up to the match on its line."""
    return match.string[max(0, match.start() - length) : match.start()].rpartition("\n")[2]


def _holds_value(match: re.Match[str]) -> bool:
    return _is_given(match["value"])


def _holds_random(match: re.Match[str]) -> bool:
    return _holds_value(match) and _is_random(match["value"])


def _holds_password(match: re.Match[str]) -> bool:
    value = match["value"]
    return _is_given(value) and (_is_password(value) or _is_made_up(value)) and not _is(_CODE, value)


def _holds_vendor_token(match: re.Match[str]) -> bool:
    """Not ordinary words joined to a vendor's prefix."""
    return len(match["value"]) > _LONGEST_READ or _has(r"[A-Za-z\d]{16}|\d.*\d.*\d", match["value"])


def _names_secret(match: re.Match[str]) -> bool:
    """`api_key` and `DB_PASS` do; `sort_key`, `next_token` and `first_pass` do not."""
    name, before = match["name"].lower(), _before(match)
    if name == "key" and not _has(_SECRET_KEY, before) and not _is(_GENERATED, match["value"]):
        return False
    if name in ("pass", "pw"):
        qualified = _has(r"(?i:db|sql|pg|redis|smtp|mail|ftp|user|admin|root|auth|wifi)[_. -]?$|[A-Z]_$", before)
        return qualified or (match["name"].islower() and not _has(r"\w[ -]?$", before) and _is_password(match["value"]))
    return name.startswith("p") or not _has(_OTHER_NAME, before)


def _holds_code(match: re.Match[str]) -> bool:
    """An expression, a type or the name of a variable."""
    value = match["value"]
    joined = r"^[A-Z]+_" if _is_environment(match) else r"[_.]" if match["quote"] else r"[_.]|^[a-z]+[A-Z]"
    is_variable = _is(r"[A-Za-z_.]+\d?", value) and _has(_NAMING, value) and _has(joined, value)
    return is_variable or (not match["quote"] and _is(_CODE, value))


def _holds_named_secret(match: re.Match[str]) -> bool:
    """For a value after a name, as in `DB_PASSWORD=` or "the api key is"."""
    value, name = match["value"], match["name"].lower()
    if not _names_secret(match) or not _is_given(value):
        return False
    if (
        _is_environment(match)
        and _is(r"[a-z][a-z\d.-]{5,}", value)
        and not _is(r"(?:os|self|settings|config|args|env|process)\..*", value)
    ):
        return True
    if _holds_code(match):
        return False
    if match["adjacent"]:  # "password hunter2": only the value's own shape says that it is one
        shape = r"(?=.*[A-Za-z])[^\s/=]{6,}" if name.startswith("passw") else r"(?=(?:\D*\d){3})[A-Za-z\d]{20,}"
        return _is(shape, value)
    if name in ("token", "key") or (name == "secret" and match["told"]):
        short_code = not match["told"] and _is(r"[A-Za-z]{3,}\d{3,}", value)
        named_outright = not match["told"] and _has(r"(?i)api[_-]?$", _before(match)) and _is(r"[a-z]{12,}", value)
        return (
            short_code or named_outright or _is_random(value) or (_is_environment(match) and _is(r"[\w-]{12,}", value))
        )
    if match["quote"]:
        return " " not in value or not (_has(_SENTENCE, value) or _has(_NAMING, value) or _has(r"^\W|\W$", value))
    return _is_password(value) or _is_environment(match) or _holds_secret_word(match)


def _is_environment(match: re.Match[str]) -> bool:
    return match["name"].isupper() and match["link"] == "="


def _holds_secret_word(match: re.Match[str]) -> bool:
    """For a bare word after a name, which only its surroundings tell from a variable or the rest of a sentence."""
    word, after = match["value"], match.string[match.end() : match.end() + 12]
    if match["told"]:
        return _is_made_up(word) and _has(_CLAUSE_END, after)
    if _has(_VARIABLE_WORD, word):
        return False
    if match["link"] == "=":
        return not _has(r"^\s*[,)]", after)
    is_remark = match["name"].lower() == "secret" and _has(r"[\w\]] $", _before(match))  # "my secret: breakfast"
    return _is_made_up(word) and _has(r"^[ \t\r]*(?:\n|$|#)", after) and not is_remark


# The rules. In each pattern, the group `value` is what gets masked.


class _Rule(NamedTuple):
    triggers: str
    pattern: str
    check: Callable[[re.Match[str]], bool] = _holds_value


def _cases(words: str) -> str:
    return f"{words} {words.title()} {words.upper()}"


def _vendor(prefixes: str, rest: str) -> _Rule:
    start = "|".join(map(re.escape, prefixes.split()))
    word_start = r"(?:(?<![A-Za-z\d])|(?<=\\[nrt])|(?<=%3D|%20)|(?<=\dm))"  # also after an escape or a colour code
    return _Rule(prefixes, rf"{word_start}(?P<value>(?:{start}){rest})", _holds_vendor_token)


# One character of an unquoted value, which ends at a quote, the next field, a tag or closing punctuation.
_BARE = r"""(?:(?![\\"'`]|[&,;][\w -]{1,40}[=:]|</|<br|[.,;:?)\]}>*]{1,8}(?:[\s"'`]|\\[nr"]|$))[!-~¡-ɏ])"""
_UNQUOTED = rf"{_BARE}{{1,{_LONGEST_READ}}}+"
_QUOTED = r"(?:(?!(?P=quote))(?:\\.|[^\n“”‘’「」])){1,4000}+(?=(?P=quote)|[”’」])"
_VALUE = rf"""(?P<quote>\\?["'`]|[“‘「])?(?P<value>(?(quote){_QUOTED}|{_UNQUOTED}))"""
_NAME = r"(?!secret\])(?P<name>(?i:password|passwd|passphrase|pass|pwd|pw|secret|token|key))"
_STAGE = r"(?i:[_.-]?(?:prod|production|staging|dev|test|live|base|value|\d{1,2}))?"
_ASSIGNED = r"""(?:\\?["'`]\]?|\*\*)?[ \t]{0,40}(?:: ?(?:str|string) ?=|:=|=>|=(?!=)|:(?!:))(?:\*\*)?[ \t]{0,40}"""
_PURPOSE = r" (?:for|of|on|to(?= [A-Za-z]{1,40} ))(?: [\w.@/'-]{1,40}){1,5}?"
_TOLD = rf"(?:{_PURPOSE})?(?:(?: is| was|'s)(?: now| still| just| set to)?:?|:)\s"
_ARGUMENTS = r" (?:(?:\\\r?\n|[^\n|;]){0,300}? )?"
_KEY_LINE = r"(?:\s|\\{1,2}[rn]){1,40}+(?:[A-Za-z\d+/=]{16,}+|(?:Proc-Type|DEK-Info): [\w,-]+)"

_RULES = (
    _vendor("sk-", r"(?:(?:ant|proj|svcacct|admin|or|lf|live|test)-[\w-]{16,}|[A-Za-z\d]{20,}[\w-]*)"),
    _vendor("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ whsec_ sk_live_ sk_test_ rk_live_ rk_test_", r"\w{16,}"),
    _vendor("glpat- glrt- gldt- glptt- GOCSPX- ya29. dckr_pat_ sb_secret_", r"[\w-]{20,}(?:\.[\w-]+)*"),
    _vendor("xai- npm_ hf_ gsk_ r8_ pplx- sbp_ shpat_ shpss_ dop_v1_ lin_api_ ntn_ dapi", r"[A-Za-z\d]{30,}"),
    _vendor("pypi-Ag AGE-SECRET-KEY-1 hvs. ATATT sntrys_ sntryu_ lsv2_ tskey- nvapi- AIza", r"[\w=-]{30,}"),
    _vendor("xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", r"\d[\w-]{10,}"),
    _vendor("AKIA ASIA", r"[A-Z\d]{16}\b"),
    _vendor("SG.", r"[\w-]{16,32}\.[\w-]{16,}"),
    _vendor("eyJ", r"[\w-]{8,500}+\.[\w-]{8,}(?:\.[\w-]+)*"),
    _Rule("hooks.slack.com/", r"[a-z.]+/(?:services|workflows|triggers)/(?P<value>T[\w/]{20,})", bool),
    _Rule("/api/webhooks/", r"/api/webhooks/\d{15,22}/(?P<value>[\w-]{40,})", bool),
    _Rule(
        "-----BEGIN",
        r"(?P<value>-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:(?:(?!-----)[\s\S]){{1,20000}}+-----END [A-Z\d ]{{1,40}}-----|(?:{_KEY_LINE})++))",
        lambda match: _has(r"[A-Za-z\d+/]{32}|-(?:\r?\n|\\[rn\\])[\s\\]*[A-Za-z\d+/]{3}", match["value"]),
    ),
    _Rule("://", r"""://[^\s:/"'`]{0,100}:(?!\d+[,?])(?P<value>[^\s/"'`]{1,199})@(?=[\w\[${<])"""),
    _Rule("://", r"""://\w{1,100}:(?!\d+/)(?P<value>[^\s/"'`@]{1,99}/[^\s"'`@]{1,99})@(?=\w)"""),
    _Rule("://", r"://(?P<value>[A-Za-z\d]{32,199})(?::x-oauth-basic|:)?@", _holds_random),
    _Rule(
        _cases("authorization"),
        rf"""\w{{13}}{_ASSIGNED}\\?["'`]?(?i:(?P<basic>basic )|bearer |token |bot |apikey |(?!aws4-))"""
        rf"(?=[\w+/=-]{{4}})(?P<value>{_UNQUOTED})",
        lambda match: _holds_random(match) or (bool(match["basic"]) and _is(_BASE64, match["value"])),
    ),
    _Rule(_cases("bearer"), rf"\w{{6}} (?=[\w.~+/=|-]{{12}})(?P<value>{_UNQUOTED})", _holds_random),
    _Rule(
        _cases("sess sid"),
        rf"(?i:session(?:[_-]?id)?|sessid|sid)=(?=[\w%.:+/=-]{{8}})(?P<value>{_UNQUOTED})",
        lambda match: (
            _has(r"(?i)cookie|(?:php|\bj|connect\.)$", _before(match, _LONGEST_READ)) and _holds_random(match)
        ),
    ),
    _Rule("curl", rf"""curl{_ARGUMENTS}(?:-u ?|--user[ =])["']?[^\s:]{{0,100}}:(?P<value>{_UNQUOTED})"""),
    _Rule("mysql mariadb", rf"(?:mysql|mariadb)[a-z-]{{0,6}}{_ARGUMENTS}-p(?!\d+:|ort\b|rint\b|ath\b){_VALUE}"),
    _Rule("sshpass", rf"sshpass -p ?{_VALUE}"),
    _Rule("docker", rf"docker login{_ARGUMENTS}-p {_VALUE}"),
    _Rule("redis-cli", rf"redis-cli{_ARGUMENTS}-a {_VALUE}"),
    _Rule("<password> <Password>", r"<\w{8}>(?P<value>[^\s<]{1,199})</"),
    _Rule("IDENTIFIED", rf"IDENTIFIED (?:WITH \w{{1,40}} )?BY (?='){_VALUE}"),
    _Rule(
        _cases("pass pw secret token key"),
        rf"{_NAME}{_STAGE}(?P<link>{_ASSIGNED}|(?P<told>{_TOLD})|(?P<adjacent> (?:to )?(?=[^\s\d]{{0,40}}\d))){_VALUE}",
        _holds_named_secret,
    ),
    _Rule(
        "password passphrase",
        r"(?<=\b[Mm]y )pass\w{4,6} is (?P<value>\$[a-z]\w{5,99}|(?:[a-z]{3,20} ){2,7}[a-z]{3,20})"
        r"(?=[.,;!]?(?:\n|$)|[.,;!] )",
        lambda match: not _has(_SENTENCE, match["value"]) and not _has(_PROSE, match["value"]),
    ),
    _Rule(
        "--pass --secret --token --api --auth --access --client --db",
        rf"--(?:[a-z]{{2,8}}-)?(?:password|passphrase|pass|secret|token|api-?key|access-key) (?!-){_VALUE}",
        lambda match: _holds_password(match) and not _is("[A-Z_]+", match["value"]),
    ),
    _Rule(
        "密码 密碼 口令 密钥 令牌 パスワード 비밀번호",
        rf"[^ -~]{{2,5}}?(?:[是为為は는:：=] ?){{1,2}}{_VALUE}",
        _holds_password,
    ),
)
