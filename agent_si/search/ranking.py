"""One ranked list over all sides."""

from collections.abc import Sequence

import orjson
from tantivy import Occur, Query

from agent_si.search.index import Index, schema
from agent_si.search.model import Entry, Match, Scope
from agent_si.search.terms import stems, terms
from agent_si.text import clip, digest, one_line


def search(index: Index, query: str, scope: Scope, limit: int, unindexed: Sequence[Entry] = ()) -> list[Match]:
    wanted = set(terms(query[:10_000]) or stems(query[:10_000]))
    entries = list(unindexed)
    with index.reading() as searcher:
        if searcher:
            any_word = Query.boolean_query([(Occur.Should, Query.term_query(schema(), "words", w)) for w in wanted])
            entries += [
                Entry(*orjson.loads(searcher.doc(at)["entry"][0])) for _, at in searcher.search(any_word, 200).hits
            ]
    matches: dict[str, Match] = {}
    for entry in entries:
        found = wanted.intersection(stems(entry.text))
        if found and _within(entry, scope):
            snippet = clip(one_line(entry.text), 240)
            matches.setdefault(
                entry.id, Match(entry, len(found) / len(wanted), snippet, digest(entry.id), found != wanted)
            )
    return sorted(matches.values(), key=lambda match: -match.score)[:limit]


def _within(entry: Entry, scope: Scope) -> bool:
    return (
        (not scope.sides or entry.side in scope.sides)
        and (not scope.projects or entry.project in scope.projects)
        and scope.harness in ("", entry.harness)
        and entry.at >= scope.since
        and (not scope.until or entry.at < scope.until)
    )
