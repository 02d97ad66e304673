"""Merging two copies of one session, either of which may have been continued."""

import codecs
from collections.abc import Callable, Iterator
from typing import NamedTuple

from agent_si.brain.forgotten import Forgotten
from agent_si.history import archive
from agent_si.history.archive import Origin
from harness_readers.model import Author, Message


class Dialogue(NamedTuple):
    """A session's copy. Lines are carried whole, so fields that we do not know survive."""

    id: str
    opening: bytes
    lines: list[tuple[Message, bytes]]
    broken: list[bytes]

    @classmethod
    def parse(cls, id: str, content: bytes) -> "Dialogue":
        dialogue = cls(id, b"", [], [])
        for line in filter(None, map(bytes.strip, content.removeprefix(codecs.BOM_UTF8).split(b"\n"))):
            if message := archive.message_in(line):
                dialogue.lines.append((message, line))
            elif dialogue.opening or dialogue.lines or not archive.row_in(line):
                dialogue.broken.append(line)
            else:
                dialogue = dialogue._replace(opening=line)
        return dialogue

    @property
    def origin(self) -> Origin:
        return archive.origin_in(self.opening, self.id)

    def content(self) -> bytes | None:
        """None when it has nothing to say."""
        if not any(message.text for message, _ in self.lines):
            return None
        return b"\n".join([self.opening, *(line for _, line in self.lines), *self.broken, b""])

    def without(self, goes: Callable[[Message], bool]) -> "Dialogue":
        return self._replace(lines=[_blank(m) if m.text and goes(m) else (m, line) for m, line in self.lines])

    def outgoing(self) -> "Dialogue":
        return self.without(lambda message: message.author == Author.PASTED)._replace(broken=[])

    def remembered(self, forgotten: Forgotten) -> "Dialogue":
        origin = self.origin
        return self.without(
            lambda message: forgotten.covers_message(message, self.id, origin.project, origin.parent_id)
        )

    def union(self, other: "Dialogue") -> "Dialogue":
        """Of two versions of a message the longer wins: it beats a paste's blank, or a reply cut off as it streamed."""
        best: dict[str, tuple[Message, bytes]] = {}
        for _, message, line in sorted([*self._placed(), *other._placed()]):
            rival, its_line = best.setdefault(message.id, (message, line))
            if (len(message.text), line) > (len(rival.text), its_line):
                best[message.id] = message, line
        return self._replace(opening=self.opening or other.opening, lines=list(best.values()))

    def _placed(self) -> Iterator[tuple[tuple[str, int], Message, bytes]]:
        """By time, except that each copy keeps its own order, as times in a transcript can run backwards."""
        latest, since = "", 0
        for message, line in self.lines:
            latest, since = (message.at, 0) if message.at > latest else (latest, since + 1)
            yield (latest, since), message, line


def _blank(message: Message) -> tuple[Message, bytes]:
    return (blank := archive.blank(message)), archive.line_of(blank).rstrip()
