"""Finding secrets in text and masking them.

One pass finds trigger words, and a rule's pattern is tried only where one of its triggers starts. Time stays linear
because a pattern reads a bounded stretch before it can fail, and no rule is tried inside what it has already masked.
Masking cannot be undone, so a value that reads as code, prose or a placeholder stays.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from agent_si.text import well_formed

MASK = "[secret]"


def mask(text: str) -> str:
    """With each secret replaced by `[secret]` and the words around it kept."""
    kept, position = [], 0
    for start, end in secret_spans(text):
        kept.append(text[position:start])
        position = end
    return MASK.join([*kept, text[position:]])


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
    r"^(?:\$[A-Z_][A-Z_\d]*$|\$[a-zA-Z_]+$|\$\d$|\$env:|[$#%]?[{(<\[]|%\w+%?$|[~.]{0,2}/[a-z._-]+(?:/|$)|\w+://|\W*$)"
    r"|\$\{|\{\w*\}|\[secret|\.\.\.|…|\*\*\*|(?i:xxxx|^x+$|(?:\b|_)your|[_-]here$|example|placeholder|redacted|change.?me)"
)
_NAMING = r"(?i)pass|pwd|secret|token|key|credential|auth"
_CODE = r"[!*&@:-]{0,2}[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*(?:[(\[<].*)?"
_NO_SECRET = (
    r"(?i)(?:(?:db|my|the|new|old|user|api|access|secret)[ _-]?)?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key)s?"
    r"|true|false|null|none|nil|undefined|yes|no|on|off|str|string|text|bytes|bool|boolean|number|any|required|optional"
    r"|hidden|empty|unset|unknown|vault|1password|bitwarden|lastpass|keychain|(?:sha|md|aes|argon|base|utf)-?\d+(?:id)?"
)
_ENGLISH = (
    r"(?i).{,5}|.*(?:ed|ing|ly|[ai]ble|ive|al|ous|[ae]n(?:t|ce)|less|ful|[st]ions?|ments?|ity|ary|ory|ic|[^s]s|where|text)"
    r"|.*(?:correct|valid|secure|safe|written|known|chosen|given|taken|broken|stolen|gotten|enough|crypt|ready)"
    r"|strong(?:er)?|weak(?:er)?|longer|shorter|simple|complex|unique|random|public|private|default|always|either|neither"
    r"|inside|within|before|behind|except|itself|another|called|absent|needed|expect|select|change|update|reset|input"
)
_SENTENCE = r"(?i)\b(?:the|an?|is|are|in|on|at|to|of|for|from|by|via|with|not|no|and|or|must|see|ask|use|enter|every)\b"


def _is_given(value: str) -> bool:
    """Not a placeholder, a reference or a word that stands where a secret would."""
    return len(value) >= 3 and not _has(_PLACEHOLDER, value) and not _is(_NO_SECRET, value)


def _is_random(value: str) -> bool:
    """Unlike any word or identifier."""
    mixed = _has(r"\d.*[A-Za-z]|\d{3}", value) and _has("[A-Za-z]", value)
    return len(value) >= 8 and " " not in value and (mixed or _has(r"(?:[a-z]{1,2}[A-Z]{1,3}){4}", value))


def _is_password(value: str) -> bool:
    """Has digits or symbols that no word has."""
    return _has(r"\d|[A-Za-z][!@#$%^&*+]", value) and not _is(r"\d{1,3}(?:[+%]|-[\w-]+|[a-z]{1,2})?", value)


def _is_made_up(word: str) -> bool:
    """Letters only, yet not a word that people say about a password."""
    return _is(r"[A-Za-z]+|[a-z]+(?:-[a-z]+){2,}", word) and not _is(_ENGLISH, word)


# The checks that rules make on a match.


def _holds_value(match: re.Match[str]) -> bool:
    return _is_given(match["value"])


def _holds_token(match: re.Match[str]) -> bool:
    return _is_given(match["value"]) and _has(r"[\dA-Z]", match["value"][4:]) and not _is("[A-Z_]+", match["value"])


def _holds_random(match: re.Match[str]) -> bool:
    return _is_given(match["value"]) and _is_random(match["value"])


def _holds_named_secret(match: re.Match[str]) -> bool:
    """For a value after a name such as `DB_PASSWORD=` or "the api key is"."""
    value, name = match["value"], match["name"].lower()
    before = match.string[max(0, match.start() - 24) : match.start()]
    after = match.string[match.end() : match.end() + 12]
    setting = match["name"].isupper() and match["link"] == "="
    if not _is_given(value) or (name == "key" and not _has(_SECRET_KEY, before)):
        return False
    if name == "key" and _has(r"(?i)(?:public|publishable|primary|foreign|cache|idempotency|partition)[ _]$", before):
        return False
    if name in ("pass", "pw") and not _has(r"\w[_.-]$", before) and not setting:
        return False
    if _is(r"[A-Za-z_.]+", value) and _has(_NAMING, value) and _has(r"[_.]|[a-z][A-Z]", value):
        return False  # the name of a variable
    if not match["quote"] and _is(_CODE, value) and _has(r"[(\[<]|\.[A-Za-z_]+$|->|::|^self\.", value):
        return False
    if name in ("token", "key") or (name == "secret" and match["told"]):
        return _is_random(value) or (setting and len(value) >= 12 and _is(r"[\w-]+", value))
    if match["quote"]:
        return " " not in value or not (_has(_SENTENCE, value) or _has(_NAMING, value) or _has(r"^\W|\W$", value))
    if _is_password(value):
        return not (_is(r"[A-Za-z_]+\d", value) and _has(_NAMING, value))
    if setting or match["link"] == "=":
        return not _has(r"^[,)]", after) and (setting or not _has(_NAMING, value))
    ends = r"^(?:[.,;!]?[ \t\r]*(?:\n|$)|[.,;!] | (?:and|but|for|on|so|if|now|btw|please) | [(-])"
    if match["told"]:
        return _has(ends, after) and _is_made_up(value)
    return _has(r"^[ \t\r]*(?:\n|$|#)", after) and _is_made_up(value) and not _has(_NAMING, value)


# The rules. In each pattern, the group `value` is what gets masked.


class _Rule(NamedTuple):
    triggers: str
    pattern: str
    check: Callable[[re.Match[str]], bool] = _holds_value


def _cases(words: str) -> str:
    return f"{words} {words.title()} {words.upper()}"


def _vendor(prefixes: str, rest: str) -> _Rule:
    start = "|".join(map(re.escape, prefixes.split()))
    return _Rule(prefixes, rf"(?:(?<![A-Za-z\d])|(?<=\\[nrt])|(?<=%3D))(?P<value>(?:{start}){rest})", _holds_token)


_BARE = r"""(?:(?![\\"'`,;<>]|&[\w-]{1,40}=|[.:?)\]}*]{1,8}(?:[\s"'`,;]|$))[!-~])"""
_VALUE = (
    r"""(?P<quote>\\?["'`]|[“‘「])?(?P<value>(?(quote)"""
    r"""(?:(?!(?P=quote))[^\n”’」]){1,4000}+(?=(?P=quote)|[”’」])"""
    rf"|{_BARE}{{1,{_LONGEST_READ}}}+))"
)
_SECRET_KEY = (
    r"(?i:api|access|secret|private|auth|encryption|signing|master|licen[cs]e|client|app|account|service|subscription"
    r"|admin|deploy|shared|openai|anthropic|stripe)[ _.-]?$|[A-Z]_$"
)
_STAGE = r"(?i:[_.-]?(?:prod|production|staging|dev|test|live|base|value|\d{1,2}))?"
_ASSIGNED = r"""(?:\\?["'`]\]?|\*\*)?[ \t]{0,40}(?:: ?(?:str|string) ?=|:=|=>|=(?!=)|:(?!:))(?:\*\*)?[ \t]{0,40}"""
_TOLD = r"(?: (?:for|of|to|on)(?: [\w.@/'-]{1,40}){1,5}?)?(?:(?: is| was|'s)(?: now| still| just| set to)?:?|:) "
_NAMES = "password passwd passphrase pass pwd pw secret token key"
_NAME = rf"(?!secret\])(?P<name>(?i:{_NAMES.replace(' ', '|')}))"
_ARGUMENTS = r"[^\n|;]{0,300}? "
_KEY_LINE = r"(?:\s|\\{1,2}[rn]){1,40}+(?:[A-Za-z\d+/=]{16,}+|(?:Proc-Type|DEK-Info): [\w,-]+)"

_RULES = (
    _vendor("sk-", r"(?:(?:ant|proj|svcacct|admin|or|lf)-[\w-]{20,}|[A-Za-z\d]{20,}[\w-]*)"),
    _vendor("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ whsec_ sk_live_ sk_test_ rk_live_ rk_test_", r"\w{16,}"),
    _vendor("glpat- glrt- gldt- glptt- GOCSPX- ya29. dckr_pat_ sb_secret_", r"[\w-]{20,}(?:\.[\w-]+)*"),
    _vendor("xai- npm_ hf_ gsk_ r8_ pplx- sbp_ shpat_ shpss_ dop_v1_ lin_api_ ntn_ dapi", r"[A-Za-z\d]{30,}"),
    _vendor("pypi-Ag AGE-SECRET-KEY-1 hvs. ATATT sntrys_ sntryu_ lsv2_ tskey- nvapi- AIza", r"[\w=-]{30,}"),
    _vendor("xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", r"\d[\w-]{10,}"),
    _vendor("AKIA ASIA", r"[A-Z\d]{16}\b"),
    _vendor("SG.", r"[\w-]{16,32}\.[\w-]{16,}"),
    _vendor("eyJ", r"[\w-]{8,4000}+\.[\w-]{8,}(?:\.[\w-]+)*"),
    _Rule("hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<value>[\w/]{20,})"),
    _Rule("/api/webhooks/", r"/api/webhooks/\d{15,22}/(?P<value>[\w-]{40,})"),
    _Rule(
        "-----BEGIN",
        r"(?P<value>-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:(?:(?!-----)[\s\S]){{40,20000}}+-----END [A-Z\d ]{{1,40}}-----|(?:{_KEY_LINE})++))",
        lambda match: _regex(r"[A-Za-z\d+/]{16}").search(match["value"]) is not None,
    ),
    _Rule("://", r"""://[^\s:/"'`]{0,100}:(?P<value>[^\s/"'`]{1,200})@(?=[\w\[${<])"""),
    _Rule(
        _cases("authorization"),
        rf"""\w{{13}}{_ASSIGNED}\\?["'`]?(?i:basic|bearer|token|bot|apikey) (?P<value>[\w.~+/=-]{{8,200}})""",
        lambda match: _holds_random(match) or (_holds_token(match) and not _has(_NAMING, match["value"])),
    ),
    _Rule(_cases("bearer"), r"\w{6} (?P<value>[\w.~+/=-]{11,199}[\w=])", _holds_random),
    _Rule(
        _cases("sess") + " sid= SID=",
        r"(?i:session(?:id)?|sessid|sid)=(?![\da-f]{8}-)(?P<value>[\w%.:+/=-]{15,199}[\w=])",
        _holds_random,
    ),
    _Rule("curl", rf"""curl(?= ){_ARGUMENTS}(?:-u ?|--user[ =])["']?[^\s:]{{0,100}}:(?P<value>{_BARE}{{1,200}})"""),
    _Rule("mysql mariadb", rf"(?:mysql|mariadb)[a-z-]{{0,6}}(?= ){_ARGUMENTS}-p(?!\d+:){_VALUE}"),
    _Rule("sshpass", rf"sshpass -p ?{_VALUE}"),
    _Rule(_cases("identified"), rf"(?i:identified (?:with \w{{1,40}} )?by )(?='){_VALUE}"),
    _Rule(
        _cases("pass pw secret token key"),
        rf"{_NAME}{_STAGE}(?P<link>{_ASSIGNED}|(?P<told>{_TOLD})){_VALUE}",
        _holds_named_secret,
    ),
    _Rule(
        "--pass --secret --token --api --auth --access --client --db",
        rf"--(?:[a-z]{{2,8}}-)?(?:password|passphrase|pass|secret|token|(?:api)?key) (?!-){_VALUE}",
        lambda match: _holds_value(match) and (_is_password(match["value"]) or _is_made_up(match["value"])),
    ),
    _Rule(
        "密码 密碼 口令 密钥 令牌 パスワード 비밀번호",
        rf"[^ -~]{{2,5}}?(?:[是为為は는:：=] ?){{1,2}}{_VALUE}",
        lambda match: _holds_value(match) and (_is_password(match["value"]) or _is_made_up(match["value"])),
    ),
)
