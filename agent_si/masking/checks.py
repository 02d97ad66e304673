"""Whether what a rule matched is a secret, going by its value and by the name before it."""

import re

from agent_si.masking.values import (
    CODE,
    GENERATED,
    LONGEST_READ,
    NAMING,
    SENTENCE,
    VARIABLE_WORD,
    fits,
    has,
    is_given,
    is_made_up,
    is_password,
    is_random,
)

_SECRET_KEY = (
    r"(?i:api|access|secret|private|auth|encryption|signing|master|licen[cs]e|client|app|account|service|subscription"
    r"|admin|deploy|shared|openai|anthropic|stripe)[ _.-]?$|[A-Z]_$"
)
_OTHER_NAME = (
    r"(?i)(?:public|publishable|primary|foreign|cache|idempotency|partition|sort|storage|project|ssh|page|next|[be]os|pad)"
    r"[ _]?(?:key)?$|[\d}*]:$|\[secret\]_?$"
)
_CLAUSE_END = r"^(?:[.,;!)]?[ \t\r]*(?:\n|$)|[.,;!)] | (?:and|but|for|on|so|if|now|btw|please) | [(#-])"


def lead_up(match: re.Match[str], length: int = 40) -> str:
    """What leads up to the match on its line."""
    return match.string[max(0, match.start() - length) : match.start()].rpartition("\n")[2]


def holds_value(match: re.Match[str]) -> bool:
    return is_given(match["value"])


def holds_random(match: re.Match[str]) -> bool:
    return holds_value(match) and is_random(match["value"])


def holds_password(match: re.Match[str]) -> bool:
    value = match["value"]
    return is_given(value) and (is_password(value) or is_made_up(value)) and not fits(CODE, value)


def holds_vendor_token(match: re.Match[str]) -> bool:
    """Not ordinary words joined to a vendor's prefix."""
    return len(match["value"]) > LONGEST_READ or has(r"[A-Za-z\d]{16}|\d.*\d.*\d", match["value"])


def _names_secret(match: re.Match[str]) -> bool:
    """`api_key` and `DB_PASS` do; `sort_key`, `next_token` and `first_pass` do not."""
    name, before = match["name"].lower(), lead_up(match)
    if name == "key" and not has(_SECRET_KEY, before) and not fits(GENERATED, match["value"]):
        return False
    if name in ("pass", "pw"):
        qualified = has(r"(?i:db|sql|pg|redis|smtp|mail|ftp|user|admin|root|auth|wifi)[_. -]?$|[A-Z]_$", before)
        return qualified or (match["name"].islower() and not has(r"\w[ -]?$", before) and is_password(match["value"]))
    return name.startswith("p") or not has(_OTHER_NAME, before)


def _holds_code(match: re.Match[str]) -> bool:
    """An expression, a type or the name of a variable."""
    value = match["value"]
    joined = r"^[A-Z]+_" if _is_environment(match) else r"[_.]" if match["quote"] else r"[_.]|^[a-z]+[A-Z]"
    is_variable = fits(r"[A-Za-z_.]+\d?", value) and has(NAMING, value) and has(joined, value)
    return is_variable or (not match["quote"] and fits(CODE, value))


def holds_named_secret(match: re.Match[str]) -> bool:
    """For a value after a name, as in `DB_PASSWORD=` or "the api key is"."""
    value, name = match["value"], match["name"].lower()
    if not _names_secret(match) or not is_given(value):
        return False
    if (
        _is_environment(match)
        and fits(r"[a-z][a-z\d.-]{5,}", value)
        and not fits(r"(?:os|self|settings|config|args|env|process)\..*", value)
    ):
        return True
    if _holds_code(match):
        return False
    if match["adjacent"]:  # "password hunter2": only the value's own shape says that it is one
        shape = r"(?=.*[A-Za-z])[^\s/=]{6,}" if name.startswith("passw") else r"(?=(?:\D*\d){3})[A-Za-z\d]{20,}"
        return fits(shape, value)
    if name in ("token", "key") or (name == "secret" and match["told"]):
        short_code = not match["told"] and fits(r"[A-Za-z]{3,}\d{3,}", value)
        named_outright = not match["told"] and has(r"(?i)api[_-]?$", lead_up(match)) and fits(r"[a-z]{12,}", value)
        return (
            short_code or named_outright or is_random(value) or (_is_environment(match) and fits(r"[\w-]{12,}", value))
        )
    if match["quote"]:
        return " " not in value or not (has(SENTENCE, value) or has(NAMING, value) or has(r"^\W|\W$", value))
    return is_password(value) or _is_environment(match) or _holds_secret_word(match)


def _is_environment(match: re.Match[str]) -> bool:
    return match["name"].isupper() and match["link"] == "="


def _holds_secret_word(match: re.Match[str]) -> bool:
    """For a bare word after a name, which only its surroundings tell from a variable or the rest of a sentence."""
    word, after = match["value"], match.string[match.end() : match.end() + 12]
    if match["told"]:
        return is_made_up(word) and has(_CLAUSE_END, after)
    if has(VARIABLE_WORD, word):
        return False
    if match["link"] == "=":
        return not has(r"^\s*[,)]", after)
    is_remark = match["name"].lower() == "secret" and has(r"[\w\]] $", lead_up(match))  # "my secret: breakfast"
    return is_made_up(word) and has(r"^[ \t\r]*(?:\n|$|#)", after) and not is_remark
