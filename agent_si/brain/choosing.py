"""Whether an answer chooses one value of a disputed fact. Where that is in doubt it does not, and the model asks."""

import re

from agent_si.brain import quotes
from agent_si.brain.facts import Fact
from agent_si.text import normalise

_CHOSEN, _OTHER = "\ue000", "\ue001"
_PASSED_OVER = rf"\b(?:not|from|instead of|rather than|over|drop|ignore|forget)(?: \w+){{0,3}}? [{_CHOSEN}{_OTHER}]"
_CLAUSE = r"[^.,;!?。，；！？]+[?？]?"
_DOUBT = r"\b(?:not|never|neither|nor|wrong|old|outdated|unsure|whether|maybe)\b|n't\b|[?？不别错]"


def chooses(answer: str, value: str, fact: Fact, alone: bool) -> bool:
    """Unless it must name one value `alone`, "use 6543, not 5432" chooses 6543. "Not 6543" chooses nothing."""
    text = normalise(answer)
    # Longest first: "postgres 16" names that value alone, although "postgres" may be another.
    for named in sorted({normalise(value), *(normalise(c.value) for c in fact.standing)}, key=len, reverse=True):
        text = quotes.replaced(text, named, _CHOSEN if named == normalise(value) else _OTHER)
    if alone and (_OTHER in text or not fact.claim_of(value)):
        return False
    if not fact.claim_of(value) and not _is_about(text, fact):
        return False
    clauses = re.findall(_CLAUSE, re.sub(r"\b(?:and|but)\b", ",", re.sub(_PASSED_OVER, ",", text)))
    affirmed = "".join(clause for clause in clauses if not re.search(_DOUBT, clause))
    return _CHOSEN in affirmed and _OTHER not in affirmed


def _is_about(text: str, fact: Fact) -> bool:
    """For a third value, as in "neither, it is 7000 now"."""
    return _OTHER in text or any(quotes.holds(text, word) for word in ["neither", *re.split(r"[._-]", fact.key)])
