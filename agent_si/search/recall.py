"""What a prompt should bring to mind, if anything."""

from collections.abc import Sequence
from functools import cache, partial

from tantivy import Searcher

from agent_si.search import lookup
from agent_si.search.candidates import Lane, any_term, gather, history_lanes
from agent_si.search.english import LIGHT_WORDS
from agent_si.search.forms import synonyms
from agent_si.search.index import Index
from agent_si.search.model import Entry, Match, Scope
from agent_si.search.query import Question, rarity, understand
from agent_si.search.relevance import aboutness, confidence, sentences
from agent_si.search.scoring import Scored, as_match, best_first, rank
from agent_si.search.terms import stem_set, terms
from agent_si.text import well_formed

PROMPT_START = 2000
PROMPT_END = 1000
"""In characters. What a long prompt wants is said before or after what was pasted into it."""
FACTS_READ = 16
WEAKER_FACT = 0.7
"""A fact is left out when the prompt is this much less about it than about another."""
JUDGED = 3
SPEAK = 0.85
"""History is shown when one of the best few passages has this confidence."""
WEAKER_PASSAGE = 0.6
"""The others then need this share of the best one's score."""
SNIPPETS = (160, 120, 90)
"""In characters, by rank. The last holds for the rest."""


def relevant(index: Index, prompt: str, scope: Scope, limit: int, unindexed: Sequence[Entry] = ()) -> list[Match]:
    """Facts, then history, best first. Nothing at all unless the prompt is about them."""
    if len(prompt) > PROMPT_START + PROMPT_END:
        prompt = f"{prompt[:PROMPT_START].rsplit(' ', 1)[0]}\n{prompt[-PROMPT_END:].split(' ', 1)[-1]}"
    prompt = well_formed(prompt)
    if stem_set(LIGHT_WORDS).issuperset(terms(prompt)):
        return []
    with index.reading(unindexed) as searchers:
        question = understand(prompt, searchers, repair=False)
        found = _found(searchers, question, scope, limit)
        facts = _facts(question, prompt, [one for one in found if one.entry.side == "truth"], searchers)
    history = _history(question, [one for one in found if one.entry.side != "truth"], facts)
    matches: dict[str, Match] = {}
    for one in facts + history:
        match = as_match(question, one, SNIPPETS[min(len(matches), len(SNIPPETS) - 1)])
        matches.setdefault(match.passage, match)
        if len(matches) == limit:
            break
    return list(matches.values())


def _found(searchers: Sequence[Searcher], question: Question, scope: Scope, limit: int) -> list[Scored]:
    own = lookup.tagged(*(f"group:{group}" for group in scope.own_groups)) if scope.own_groups else None
    unwanted = [lookup.tagged("withdrawn", "kind:call"), *([own] if own else [])]
    here = lookup.tagged(*(f"project:{name}" for name in (*scope.here, "")))
    allowed = [lookup.narrowed(here, lookup.within(scope), unwanted)]
    any_word = lookup.any_of(
        lookup.word(form) for word in question.words if word.passages for form in synonyms(word.stem)
    )
    lanes = history_lanes(question, any_term(question), limit)
    lanes.append(Lane(lookup.narrowed(any_word, [lookup.tagged("side:truth")]), max(limit, FACTS_READ)))
    return rank(question, gather(searchers, question, lanes, allowed, own), scope.here)


def _facts(question: Question, prompt: str, found: list[Scored], searchers: Sequence[Searcher]) -> list[Scored]:
    if not found:
        return []
    said, rarity_of = sentences(question, prompt), cache(partial(rarity, searchers=searchers))
    judged = best_first(one._replace(score=aboutness(one.entry.text, said, rarity_of)) for one in found)
    return [one for one in judged if one.score > WEAKER_FACT * judged[0].score]


def _history(question: Question, found: list[Scored], facts: list[Scored]) -> list[Scored]:
    ranked = best_first(found)
    if not any(confidence(question, one) >= SPEAK for one in ranked[:JUDGED]):
        return []
    return [one for one in ranked if one.score >= WEAKER_PASSAGE * ranked[0].score]
