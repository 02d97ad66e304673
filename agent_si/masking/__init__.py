"""Finding secrets in text and masking them.

One pass finds trigger words, and a rule's pattern is tried only where one of its triggers starts. Time stays linear
because a pattern reads a bounded stretch before it can fail, and no rule is tried inside what it has already masked.
Masking cannot be undone, so a value that reads as code, prose or a placeholder stays.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cache

from ahocorasick_rs import AhoCorasick, Implementation

from agent_si.masking.rules import BARE, RULES, Rule
from agent_si.masking.values import LONGEST_READ, compiled, fits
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
    return [secret for secret in dict.fromkeys(secrets) if fits(shape, secret[:LONGEST_READ])][:MOST_KNOWN]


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
    masked_to: dict[Rule, int] = {}
    for index, start, _ in triggers.find_matches_as_indexes(text if text.isascii() else well_formed(text), True):
        if start < masked_to.get(rule := rules[index], 0):
            continue
        if (match := compiled(rule.pattern).match(text, start)) and rule.check(match):
            start, end = match.span("value")
            if end - start == LONGEST_READ and (rest := compiled(f"{BARE}+").match(text, end)):
                end = rest.end()
            masked_to[rule] = end
            yield start, end


@cache
def _triggers() -> tuple[AhoCorasick, list[Rule]]:
    words, rules = zip(*((word, rule) for rule in RULES for word in rule.triggers.split()), strict=True)
    return AhoCorasick(words, implementation=Implementation.DFA), list(rules)
