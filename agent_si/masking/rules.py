"""Where secrets stand. In each pattern, the group `value` is what gets masked."""

import re
from collections.abc import Callable
from typing import NamedTuple

from agent_si.masking.checks import (
    holds_named_secret,
    holds_password,
    holds_random,
    holds_value,
    holds_vendor_token,
    lead_up,
)
from agent_si.masking.values import BASE64, LONGEST_READ, PROSE, SENTENCE, fits, has


class Rule(NamedTuple):
    triggers: str
    pattern: str
    check: Callable[[re.Match[str]], bool] = holds_value


def _cases(words: str) -> str:
    return f"{words} {words.title()} {words.upper()}"


def _vendor(prefixes: str, rest: str) -> Rule:
    start = "|".join(map(re.escape, prefixes.split()))
    word_start = r"(?:(?<![A-Za-z\d])|(?<=\\[nrt])|(?<=%3D|%20)|(?<=\dm))"  # also after an escape or a colour code
    return Rule(prefixes, rf"{word_start}(?P<value>(?:{start}){rest})", holds_vendor_token)


# One character of an unquoted value, which ends at a quote, the next field, a tag or closing punctuation.
BARE = r"""(?:(?![\\"'`]|[&,;][\w -]{1,40}[=:]|</|<br|[.,;:?)\]}>*]{1,8}(?:[\s"'`]|\\[nr"]|$))[!-~¡-ɏ])"""
_UNQUOTED = rf"{BARE}{{1,{LONGEST_READ}}}+"
_QUOTED = r"(?:(?!(?P=quote))(?:\\.|[^\n“”‘’「」])){1,4000}+(?=(?P=quote)|[”’」])"
_VALUE = rf"""(?P<quote>\\?["'`]|[“‘「])?(?P<value>(?(quote){_QUOTED}|{_UNQUOTED}))"""
_NAME = r"(?!secret\])(?P<name>(?i:password|passwd|passphrase|pass|pwd|pw|secret|token|key))"
_STAGE = r"(?i:[_.-]?(?:prod|production|staging|dev|test|live|base|value|\d{1,2}))?"
_ASSIGNED = r"""(?:\\?["'`]\]?|\*\*)?[ \t]{0,40}(?:: ?(?:str|string) ?=|:=|=>|=(?!=)|:(?!:))(?:\*\*)?[ \t]{0,40}"""
_PURPOSE = r" (?:for|of|on|to(?= [A-Za-z]{1,40} ))(?: [\w.@/'-]{1,40}){1,5}?"
_TOLD = rf"(?:{_PURPOSE})?(?:(?: is| was|'s)(?: now| still| just| set to)?:?|:)\s"
_ARGUMENTS = r" (?:(?:\\\r?\n|[^\n|;]){0,300}? )?"
_KEY_LINE = r"(?:\s|\\{1,2}[rn]){1,40}+(?:[A-Za-z\d+/=]{16,}+|(?:Proc-Type|DEK-Info): [\w,-]+)"

RULES = (
    _vendor("sk-", r"(?:(?:ant|proj|svcacct|admin|or|lf|live|test)-[\w-]{16,}|[A-Za-z\d]{20,}[\w-]*)"),
    _vendor("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ whsec_ sk_live_ sk_test_ rk_live_ rk_test_", r"\w{16,}"),
    _vendor("glpat- glrt- gldt- glptt- GOCSPX- ya29. dckr_pat_ sb_secret_", r"[\w-]{20,}(?:\.[\w-]+)*"),
    _vendor("xai- npm_ hf_ gsk_ r8_ pplx- sbp_ shpat_ shpss_ dop_v1_ lin_api_ ntn_ dapi", r"[A-Za-z\d]{30,}"),
    _vendor("pypi-Ag AGE-SECRET-KEY-1 hvs. ATATT sntrys_ sntryu_ lsv2_ tskey- nvapi- AIza", r"[\w=-]{30,}"),
    _vendor("xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", r"\d[\w-]{10,}"),
    _vendor("AKIA ASIA", r"[A-Z\d]{16}\b"),
    _vendor("SG.", r"[\w-]{16,32}\.[\w-]{16,}"),
    _vendor("eyJ", r"[\w-]{8,500}+\.[\w-]{8,}(?:\.[\w-]+)*"),
    Rule("hooks.slack.com/", r"[a-z.]+/(?:services|workflows|triggers)/(?P<value>T[\w/]{20,})", bool),
    Rule("/api/webhooks/", r"/api/webhooks/\d{15,22}/(?P<value>[\w-]{40,})", bool),
    Rule(
        "-----BEGIN",
        r"(?P<value>-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:(?:(?!-----)[\s\S]){{1,20000}}+-----END [A-Z\d ]{{1,40}}-----|(?:{_KEY_LINE})++))",
        lambda match: has(r"[A-Za-z\d+/]{32}|-(?:\r?\n|\\[rn\\])[\s\\]*[A-Za-z\d+/]{3}", match["value"]),
    ),
    Rule("://", r"""://[^\s:/"'`]{0,100}:(?!\d+[,?])(?P<value>[^\s/"'`]{1,199})@(?=[\w\[${<])"""),
    Rule("://", r"""://\w{1,100}:(?!\d+/)(?P<value>[^\s/"'`@]{1,99}/[^\s"'`@]{1,99})@(?=\w)"""),
    Rule("://", r"://(?P<value>[A-Za-z\d]{32,199})(?::x-oauth-basic|:)?@", holds_random),
    Rule(
        _cases("authorization"),
        rf"""\w{{13}}{_ASSIGNED}\\?["'`]?(?i:(?P<basic>basic )|bearer |token |bot |apikey |(?!aws4-))"""
        rf"(?=[\w+/=-]{{4}})(?P<value>{_UNQUOTED})",
        lambda match: holds_random(match) or (bool(match["basic"]) and fits(BASE64, match["value"])),
    ),
    Rule(_cases("bearer"), rf"\w{{6}} (?=[\w.~+/=|-]{{12}})(?P<value>{_UNQUOTED})", holds_random),
    Rule(
        _cases("sess sid"),
        rf"(?i:session(?:[_-]?id)?|sessid|sid)=(?=[\w%.:+/=-]{{8}})(?P<value>{_UNQUOTED})",
        lambda match: has(r"(?i)cookie|(?:php|\bj|connect\.)$", lead_up(match, LONGEST_READ)) and holds_random(match),
    ),
    Rule("curl", rf"""curl{_ARGUMENTS}(?:-u ?|--user[ =])["']?[^\s:]{{0,100}}:(?P<value>{_UNQUOTED})"""),
    Rule("mysql mariadb", rf"(?:mysql|mariadb)[a-z-]{{0,6}}{_ARGUMENTS}-p(?!\d+:|ort\b|rint\b|ath\b){_VALUE}"),
    Rule("sshpass", rf"sshpass -p ?{_VALUE}"),
    Rule("docker", rf"docker login{_ARGUMENTS}-p {_VALUE}"),
    Rule("redis-cli", rf"redis-cli{_ARGUMENTS}-a {_VALUE}"),
    Rule("<password> <Password>", r"<\w{8}>(?P<value>[^\s<]{1,199})</"),
    Rule("IDENTIFIED", rf"IDENTIFIED (?:WITH \w{{1,40}} )?BY (?='){_VALUE}"),
    Rule(
        _cases("pass pw secret token key"),
        rf"{_NAME}{_STAGE}(?P<link>{_ASSIGNED}|(?P<told>{_TOLD})|(?P<adjacent> (?:to )?(?=[^\s\d]{{0,40}}\d))){_VALUE}",
        holds_named_secret,
    ),
    Rule(
        "password passphrase",
        r"(?<=\b[Mm]y )pass\w{4,6} is (?P<value>\$[a-z]\w{5,99}|(?:[a-z]{3,20} ){2,7}[a-z]{3,20})"
        r"(?=[.,;!]?(?:\n|$)|[.,;!] )",
        lambda match: not has(SENTENCE, match["value"]) and not has(PROSE, match["value"]),
    ),
    Rule(
        "--pass --secret --token --api --auth --access --client --db",
        rf"--(?:[a-z]{{2,8}}-)?(?:password|passphrase|pass|secret|token|api-?key|access-key) (?!-){_VALUE}",
        lambda match: holds_password(match) and not fits("[A-Z_]+", match["value"]),
    ),
    Rule(
        "密码 密碼 口令 密钥 令牌 パスワード 비밀번호",
        rf"[^ -~]{{2,5}}?(?:[是为為は는:：=] ?){{1,2}}{_VALUE}",
        holds_password,
    ),
)
