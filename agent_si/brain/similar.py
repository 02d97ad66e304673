"""Facts under other keys that may be about the same thing, so that db.port and database.port do not quietly differ."""

import re
from typing import Any

from rapidfuzz import fuzz, process

from agent_si.brain.rows import Claim
from agent_si.brain.store import Brain
from agent_si.projects import Project
from agent_si.search.terms import terms

CANDIDATES = 24
MOST = 5
SHARED_WORDS = 0.5


def similar_facts(brain: Brain, claim: Claim, here: Project) -> list[dict[str, Any]]:
    words, similar = _words(claim), []
    for key, _, _ in process.extract(claim.key, brain.keys(), scorer=fuzz.ratio, limit=CANDIDATES):
        for fact in brain.seen_from(key, here)[:1] if key != claim.key else ():
            other = fact.standing[-1]
            theirs = _words(other)
            # One message often states several different facts.
            worded_alike = other.source != claim.source and len(words & theirs) > SHARED_WORDS * len(words | theirs)
            if worded_alike or _keys_alike(claim.key, key):
                value = " or ".join(standing.value for standing in fact.standing)
                similar.append({"key": key, "value": value, "disputed": fact.disputed})
        if len(similar) == MOST:
            break
    return similar


def _words(claim: Claim) -> set[str]:
    return set(terms(claim.sentence)) - set(terms(claim.value))


def _keys_alike(one: str, other: str) -> bool:
    """Each part of the shorter key has a counterpart in the longer."""
    shorter, longer = sorted((re.split(r"[._-]", key) for key in (one, other)), key=len)
    return all(any(_abbreviates(*sorted((part, word), key=len)) for word in longer) for part in shorter)


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    return short == long or (short.isalpha() and short[0] == long[0] and all(letter in letters for letter in short))
