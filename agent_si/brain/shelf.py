"""The brain's side of search and get."""

from collections.abc import Collection, Sequence
from typing import Any

from agent_si import files, times
from agent_si.brain import answers
from agent_si.brain.rows import Claim
from agent_si.brain.store import Brain
from agent_si.errors import Refused
from agent_si.projects import Project
from agent_si.search.model import Entry, Match
from agent_si.search.shelf import Hit


class Truth:
    side = "truth"

    def __init__(self, brain: Brain) -> None:
        self._brain = brain

    def version(self, thorough: bool) -> str:
        return repr([files.stamp(log.path) for log in (self._brain.claims, self._brain.notes)])

    def documents(self) -> Collection[str]:
        return self._brain.rows().keys()

    def entries(self, document: str) -> Sequence[Entry]:
        row = self._brain.row(document)
        if row is None:
            return []
        if isinstance(row, Claim):
            id, kind = f"{row.key}@{row.project}", "fact"
            text = f"{row.key.replace('.', ' ')}\n{row.value}\n{row.sentence}\n{row.description}"
        else:
            id, kind, text = row.id, "note", f"{row.title}\n\n{row.sentence}\n{row.fact}"
        at = times.comparable(row.at)
        return [Entry(self.side, document, 0, id, text, at, row.project, "person", kind, row.harness)]

    def hit(self, match: Match, here: Project, recalling: bool) -> Hit | None:
        row = self._brain.row(match.entry.group)
        if row is None:
            return None
        if not isinstance(row, Claim):
            return answers.note_hit(row) if self._brain.note(row.id) else None
        if row.project in ("", *here.names):
            seen = self._brain.seen_from(row.key, here)
            return answers.fact_hit(row.key, seen[0], seen[1] if seen[1:] else None) if seen else None
        elsewhere = [fact for fact in self._brain.facts(row.key, here) if fact.project == row.project]
        return answers.fact_hit(elsewhere[0].full_id, elsewhere[0], None) if elsewhere else None

    def get(self, id: str, offset: int, here: Project) -> dict[str, Any]:
        """Asked last, so it refuses an id that it does not know."""
        if note := self._brain.note(id):
            answer = answers.opened_note(note, self._brain.message(note.source))
        elif row := id.startswith("src-") and next((r for r in self._brain.rows().values() if r.source == id), None):
            answer = {"id": id, "kind": "source", "at": row.at, "via": row.via, "text": self._brain.message(id)}
        else:
            answer = answers.opened_fact(id, *self._brain.named(id, here))
        if offset:
            raise Refused(f"{id} has one page. Leave out offset")
        return answer
