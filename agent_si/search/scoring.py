"""How well a passage answers a query."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

from agent_si.search.candidates import Candidate, weigher
from agent_si.search.english import FIRST_PERSON, SECOND_PERSON, TIME_WORDS
from agent_si.search.model import Entry, Match
from agent_si.search.query import Question
from agent_si.search.schema import standing
from agent_si.search.snippets import snippet
from agent_si.search.terms import stem_set, stems

SATURATION = 1.2
LENGTH_EFFECT = 0.5
USUAL_LENGTH = 60
"""BM25's k1, b and mean length. The length is fixed, so that a score means the same in every history."""
OPENING = 0.8
OPENING_LENGTH = 30
"""A message tends to name its subject in its first words."""
LATER_PART = 0.1
"""A long message has many passages and so many chances to match by accident."""
BEFORE_2 = 0.8
BEFORE_1 = 0.8
SAME = 0.4
AFTER_1 = 0.4
AFTER_2 = 0.4
"""What a term is worth when only a nearby turn, or another passage of the message, holds it."""
TAKEN_UP = 0.3
"""A term that the reply repeats is what the message was about."""
DWELT_ON = 0.2
ADJACENT = 0.4
NEAR = 0.15
NEAR_DISTANCE = 5
"""Terms that follow one another in the query, and in the passage too, or nearly."""
SESSION = 0.5
"""The share of the query that the session as a whole deals with."""
NAMED_DAY = 1.0
OWN_WORDS = 0.4
"""A query that says "I" or "my" is about what the person said."""
FIRST_HAND = 0.3
"""One who says "I" or "we" is reporting. One who says "you" is mostly reacting."""
DATED = 0.1
"""A passage that says when is about something that happened or is due."""
ASKS = 0.0
LONG = 1000
ANSWER = 0.4
WHEN = 0
SHORT = 0
OPENS = 0
BOTH = 0
CURATED = 1.5
"""Somebody chose to keep it."""
HERE = 1.3


class Scored(NamedTuple):
    score: float
    entry: Entry
    part: int
    terms: int
    """The terms that the passage holds, a bit for each."""
    around: int
    """Those that it or its neighbours hold."""
    paired: int
    """Those that stand together as in the query."""


def rank(question: Question, candidates: Iterable[Candidate], here: tuple[str, ...]) -> list[Scored]:
    weigh = weigher(question)
    return [_score(question, candidate, here, weigh) for candidate in candidates]


def best_first(scored: Iterable[Scored]) -> list[Scored]:
    """One for each id. Between equals, the newer comes first."""
    best: dict[str, Scored] = {}
    for one in sorted(scored, key=lambda one: (round(one.score, 6), one.entry.at, one.entry.group), reverse=True):
        best.setdefault(one.entry.id, one)
    return list(best.values())


def _score(question: Question, candidate: Candidate, here: tuple[str, ...], weigh: Callable[[int], float]) -> Scored:
    entry, meanings = candidate.entry, question.meanings
    words = stems(entry.text)
    found = [(at, *meanings[word]) for at, word in enumerate(words) if word in meanings]
    counts: dict[int, float] = {}
    firsts: dict[int, int] = {}
    surely_held = 0
    for at, term, surely in found:
        counts[term] = counts.get(term, 0) + surely
        firsts.setdefault(term, at)
        surely_held |= (surely == 1) << term

    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(words) / USUAL_LENGTH)
    score, held = 0.0, 0
    for term, count in counts.items():
        early = 0 if candidate.part else OPENING * OPENING_LENGTH / (OPENING_LENGTH + firsts[term])
        score += question.terms[term].weight * count * (SATURATION + 1) / (count + damping) * (1 + early)
        held |= 1 << term

    before_2, before_1, _same, after_1, after_2 = (t.terms for t in candidate.around)
    covered = held
    for worth, bits in sorted(
        (
            (w * LONG / (LONG + t.length), t.terms)
            for w, t in zip(
                (BEFORE_2, BEFORE_1 + ANSWER * candidate.around[1].asks, SAME, AFTER_1, AFTER_2),
                candidate.around,
                strict=False,
            )
        ),
        reverse=True,
    ):
        score += worth * weigh(bits & ~covered)
        score += BOTH * worth * weigh(bits & held)
        covered |= bits
    score += TAKEN_UP * weigh(held & after_1) + DWELT_ON * weigh(held & (before_1 | before_2 | after_2))

    adjacent = near = 0
    for (at, term, _), (next_at, next_term, _) in pairwise(found):
        if next_at - at <= NEAR_DISTANCE:
            if (term, next_term) in question.pairs:
                near |= 1 << term | 1 << next_term
                if next_at - at == 1:
                    adjacent |= 1 << term | 1 << next_term
            elif (next_term, term) in question.pairs:
                near |= 1 << term | 1 << next_term
    score += ADJACENT * weigh(adjacent) + NEAR * weigh(near)
    score += SESSION * sum(map(weigh, candidate.session)) / 2
    score *= _prior(question, candidate, words, here)
    return Scored(score, entry, candidate.part, surely_held, covered, near)


def _prior(question: Question, candidate: Candidate, words: list[str], here: tuple[str, ...]) -> float:
    """What speaks for a passage whatever words it matched."""
    entry = candidate.entry
    mine = sum(map(stem_set(FIRST_PERSON).__contains__, words))
    yours = sum(map(stem_set(SECOND_PERSON).__contains__, words))
    return (
        standing(entry)
        * math.pow(1 + candidate.part, -LATER_PART)
        * (1 + FIRST_HAND * mine / (mine + yours + 1))
        * (1 + OPENS * (entry.number == 0))
        * math.pow(min(1, len(entry.text) / 300), SHORT)
        * (1 + (DATED + WHEN * question.when) * (not stem_set(TIME_WORDS).isdisjoint(words)))
        * (1 - ASKS * ("?" in entry.text[-200:]))
        * (1 + NAMED_DAY * (entry.at[:10] in question.days or entry.at[5:10] in question.days))
        * (1 + OWN_WORDS * (question.personal and entry.author == "person"))
        * (CURATED if entry.side == "truth" else 1)
        * (HERE if not entry.project or entry.project in here else 1)
    )


def as_match(question: Question, scored: Scored, length: int, exact: Iterable[str] = ()) -> Match:
    """With a snippet of about `length` characters."""
    weights = {
        form: question.terms[term].weight * surely
        for form, (term, surely) in question.meanings.items()
        if scored.around >> term & 1
    }
    shown, passage = snippet(scored.entry.text, weights, exact, length, scored.part)
    return Match(scored.entry, scored.score, shown, passage, partial=scored.terms.bit_count() < len(question.words))
