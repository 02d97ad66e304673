"""What a value looks like: a placeholder, code, a word, or something generated."""

import re
from functools import cache


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def fits(pattern: str, value: str) -> bool:
    return compiled(pattern).fullmatch(value) is not None


def has(pattern: str, value: str) -> bool:
    return compiled(pattern).search(value, 0, LONGEST_READ) is not None


LONGEST_READ = 200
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
NAMING = r"(?i)pass|pwd|secret|token|key|credential|auth"
VARIABLE_WORD = r"Pass|Secret|Token|(?i:cred|auth|name|user|input|value|data|arg|param|config|plain|hash|answer)"
CODE = (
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
GENERATED = r"(?=.*[a-z])(?=.*[A-Z])(?=(?:\D*\d){3})[A-Za-z\d]{24,}"
BASE64 = r"(?=.*[a-z])(?=.+[A-Z])(?:[A-Za-z\d+/=]{4})+"
SENTENCE = r"(?i)\b(?:the|an?|is|are|in|on|at|to|of|for|from|by|via|with|not|no|and|or|must|see|ask|use|enter|every)\b"
PROSE = (
    r"\b(?:\w+(?:ed|ing|ly)|too|very|still|now|just|only|way|quite|rather|pretty|somewhere|been|this|that|here|there"
    r"|than|long|short|weak|wrong|same|under|over|about|always|never|again|what|something)\b"
)


def is_given(value: str) -> bool:
    """Not a placeholder, a reference or a word that stands where a secret would."""
    return len(value) >= 3 and not has(_PLACEHOLDER, value) and not fits(_NO_SECRET, value)


def is_random(value: str) -> bool:
    """Unlike any word or identifier."""
    mixed = has(r"\d.*[A-Za-z]|[A-Za-z]\d{3}|\d{6}|(?:[a-z]{1,2}[A-Z]{1,3}){4}", value) and has("[A-Za-z]", value)
    return len(value) >= 8 and " " not in value and (mixed or fits(r"[A-Za-z\d]{32,}", value))


def is_password(value: str) -> bool:
    """Has digits or symbols that no word has, and is no mere quantity."""
    return has(r"\d|[A-Za-z][!@#$%^&*+]+[A-Za-z]", value) and not fits(r"\d{1,3}(?:[+%.-].*|[a-z]{1,2})?", value)


def is_made_up(word: str) -> bool:
    """Letters only, yet not a word that people say about a password."""
    usual = word in ("admin", "root", "postgres")
    return usual or (fits(r"[A-Za-z]+!*|[a-z]+(?:-[a-z]{3,}){2,}", word) and not fits(_ENGLISH, word.rstrip("!")))
