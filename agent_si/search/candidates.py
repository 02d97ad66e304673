"""Finding the few passages that are worth reading, and what stands around them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, cast

from tantivy import DocAddress, Query, Searcher

from agent_si.search import lookup
from agent_si.search.model import Entry
from agent_si.search.query import Question
from agent_si.search.schema import SPOKEN, group_of, stored, unpack_shape

POOL = 100
"""Passages whose surroundings are looked at. That takes only the index, and is far cheaper than reading them."""
ROUNDS = 5
"""One huge message, or many copies of one, can fill a pool. Then another is drawn without them."""
MOST_AROUND = 2000
"""Passages looked at around a pool. Only huge messages reach it."""
READ = 20
BY_CONTEXT = 30
"""How many passages are read for their surroundings' sake."""


class Lane(NamedTuple):
    """One way to become a candidate. Each has its own places, so that no kind of text can crowd out another."""

    query: Query
    read: int
    """How many of its best entries are read."""
    pool: int = 0


class Turn(NamedTuple):
    terms: int = 0
    """A bit for each term that it holds."""
    length: int = 0
    asks: bool = False


class Candidate(NamedTuple):
    entry: Entry
    part: int
    """Which of the entry's passages this is."""
    around: tuple[Turn, ...]
    """From two turns before to two after."""
    session: tuple[int, int]
    """The terms in at least one, and in at least two, of the turns that were looked at in its group."""


class _Hit(NamedTuple):
    place: int
    id: int
    address: DocAddress


def any_term(question: Question) -> Query:
    """BM25 over the terms, as a first guess."""
    if not question.terms:
        return Query.empty_query()
    # tantivy weighs each form by its own rarity, which would let a rare form outweigh the word itself.
    return lookup.any_of(
        lookup.word(form) if surely == 1 else Query.boost_query(lookup.word(form), surely / 2)
        for term in question.terms
        for form, surely in term.forms.items()
    )


def history_lanes(question: Question, words: Query, limit: int) -> list[Lane]:
    lanes = [Lane(lookup.narrowed(words, must_not=[lookup.tagged("side:truth")]), max(limit, READ), POOL)]
    if question.personal:
        lanes.append(Lane(lookup.narrowed(words, [lookup.tagged("person")], [lookup.tagged("side:truth")]), READ))
    if question.days:
        lanes.append(Lane(lookup.narrowed(words, [lookup.on_days(question.days)]), READ // 2))
    return lanes


def gather(
    searchers: Sequence[Searcher],
    question: Question,
    lanes: Sequence[Lane],
    allowed: Sequence[Query],
    own: Query | None = None,
) -> list[Candidate]:
    """`allowed` are the conditions that every candidate meets. What shares an id with anything in `own` is left out."""
    return [found for searcher in searchers for found in _gather(searcher, question, lanes, allowed, own)]


def weigher(question: Question) -> Callable[[int], float]:
    """A function from a set of terms, as bits, to their share of the query."""
    low, middle, high = tables = [0.0], [0.0], [0.0]
    for n, term in enumerate(question.terms):
        tables[n // 8].extend([share + term.weight for share in tables[n // 8]])
    return lambda bits: low[bits & 255] + middle[bits >> 8 & 255] + high[bits >> 16]


def _gather(
    searcher: Searcher, question: Question, lanes: Sequence[Lane], allowed: Sequence[Query], own: Query | None
) -> list[Candidate]:
    chosen: list[_Hit] = []
    pool: list[_Hit] = []
    for lane in lanes:
        hits = _best(searcher, lookup.narrowed(lane.query, allowed), lane, own)
        chosen += hits[: lane.read]
        pool += hits
    if not pool:
        return []
    nearby = _terms_near(searcher, question, pool, allowed)
    turns: dict[int, int] = {}
    for bits, place, _ in nearby:
        turns[place] = turns.get(place, 0) | bits
    shapes = dict(
        zip((place for _, place, _ in nearby), _numbers(searcher, "shape", [a for _, _, a in nearby]), strict=True)
    )
    sessions: dict[int, tuple[int, int]] = {}
    for place, bits in turns.items():
        once, twice = sessions.get(group := group_of(place), (0, 0))
        sessions[group] = once | bits, twice | once & bits
    chosen += _best_in_context(searcher, question, nearby, turns, sessions, {hit.id: hit.place for hit in pool}, own)
    return [
        Candidate(
            *stored(searcher.doc(hit.address)),
            around=tuple(
                Turn(turns.get(hit.place + step, 0), *unpack_shape(shapes.get(hit.place + step, 0)))
                if hit.place & SPOKEN
                else Turn()
                for step in range(-2, 3)
            ),
            session=sessions.get(group_of(hit.place), (0, 0)),
        )
        for hit in {(hit.address.segment_ord, hit.address.doc): hit for hit in chosen}.values()
    ]


def _best(searcher: Searcher, query: Query, lane: Lane, own: Query | None) -> list[_Hit]:
    """The best passage of each of the best entries. Among copies it is always the same one."""
    size = max(lane.pool, 2 * lane.read)
    best: list[_Hit] = []
    for _ in range(ROUNDS):
        hits = searcher.search(query, size, False, weight_by_field="standing").hits
        addresses = [address for _, address in hits]
        places, ids = _numbers(searcher, "place", addresses), _numbers(searcher, "id", addresses)
        passed = _owned(searcher, ids, own)
        for n in sorted(range(len(hits)), key=lambda n: (-hits[n][0], places[n])):
            if ids[n] not in passed:
                passed.add(ids[n])
                best.append(_Hit(places[n], ids[n], addresses[n]))
        if len(hits) < size or len(best) >= lane.read:
            break
        query = lookup.narrowed(query, must_not=[lookup.among("id", passed)])
    return best


def _terms_near(
    searcher: Searcher, question: Question, pool: Iterable[_Hit], allowed: Sequence[Query]
) -> list[tuple[int, int, DocAddress]]:
    """The terms, place and address of each matching passage within two turns of the pool."""
    places = {hit.place + step for hit in pool for step in (range(-2, 3) if hit.place & SPOKEN else (0,))}
    as_bits = lookup.any_of(
        Query.const_score_query(lookup.any_of(map(lookup.word, term.forms)), 1 << n)
        for n, term in enumerate(question.terms)
    )
    hits = searcher.search(lookup.narrowed(as_bits, [lookup.among("place", places), *allowed]), MOST_AROUND, False).hits
    found = _numbers(searcher, "place", [address for _, address in hits])
    return [(int(bits), place, address) for (bits, address), place in zip(hits, found, strict=True)]


def _best_in_context(
    searcher: Searcher,
    question: Question,
    nearby: list[tuple[int, int, DocAddress]],
    turns: dict[int, int],
    sessions: dict[int, tuple[int, int]],
    copies: dict[int, int],
    own: Query | None,
) -> list[_Hit]:
    """An answer may share few words with the query while the question before it shares many."""
    weigh = weigher(question)

    def promise(passage: tuple[int, int, DocAddress]) -> tuple[float, int]:
        bits, place, _ = passage
        before = turns.get(place - 1, 0) | turns.get(place - 2, 0)
        return -weigh(bits) - weigh(bits | before) - weigh(sessions[group_of(place)][0]) / 2, place

    best = sorted((passage for passage in nearby if passage[1] & SPOKEN), key=promise)[:BY_CONTEXT]
    ids = _numbers(searcher, "id", [address for _, _, address in best])
    owned = _owned(searcher, ids, own)
    return [
        _Hit(place, identity, address)
        for (_, place, address), identity in zip(best, ids, strict=True)
        if identity not in owned and copies.get(identity, place) == place
    ]


def _owned(searcher: Searcher, ids: list[int], own: Query | None) -> set[int]:
    if own is None or not ids:
        return set()
    hits = searcher.search(lookup.narrowed(own, [lookup.among("id", ids)]), MOST_AROUND, False).hits
    return set(_numbers(searcher, "id", [address for _, address in hits]))


def _numbers(searcher: Searcher, field: str, addresses: list[DocAddress]) -> list[int]:
    return cast(list[int], searcher.fast_field_values(field, addresses))
