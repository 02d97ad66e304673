"""What a prompt should bring to mind, if anything."""

from collections.abc import Sequence

from agent_si.search.index import Index
from agent_si.search.model import Entry, Match, Scope
from agent_si.search.ranking import search


def relevant(index: Index, prompt: str, scope: Scope, limit: int, unindexed: Sequence[Entry] = ()) -> list[Match]:
    matches = search(index, prompt, scope._replace(projects=(*scope.here, "")), 50, unindexed)
    return [m for m in matches if m.score >= 0.6 and not m.entry.withdrawn and m.entry.group not in scope.own_groups][
        :limit
    ]
