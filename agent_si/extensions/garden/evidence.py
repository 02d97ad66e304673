"""The person's own statements, from typed messages and vault paragraphs. Only what changed is read again."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from agent_si import extending, files, times
from agent_si.errors import StorageError
from agent_si.extensions.garden import dates
from agent_si.extensions.garden.prose import own_sentences
from agent_si.extensions.garden.stances import Sentence, Stance
from agent_si.history import archive, pages
from agent_si.memory import Memory
from agent_si.text import normalise
from harness_readers.model import Author

FORMAT = 1
"""Raised when a text gives other stances."""
_BY_OTHERS = ("source", "url", "author", "agent", "model", "generated", "generated_by", "created_by", "originSessionId")
"""A note with one of these properties is a clipping, or an agent's."""


class Place(NamedTuple):
    id: str
    """The session's or the vault note's, as brain_get takes it."""
    offset: int
    at: str
    holder: str
    """The message's id, or the note's path."""
    project: str = ""
    folder: str = ""
    happened: str = ""


@dataclass(eq=False)
class Statement:
    sentence: Sentence
    place: Place

    def __post_init__(self) -> None:
        self.quote, self.key, self.stances = self.sentence.quote, self.sentence.key, self.sentence.stances

    @cached_property
    def happened(self) -> str:
        return dates.happened(normalise(self.quote), self.place.at) or self.place.happened

    @property
    def ground(self) -> str:
        """As Note.rests_on has it."""
        if archive.is_session_id(self.place.id):
            return f"{self.place.id}\n{self.place.holder}"
        return f"{self.place.holder}\n{self.quote}"


class Evidence(NamedTuple):
    statements: list[Statement]
    """Oldest first."""
    read: int
    """How many sessions and notes had to be read."""


Reader = Callable[[], Iterator[tuple[Place, str]]]


def gather(garden: extending.Extension, progress: Callable[[int, int], None]) -> Evidence:
    memory, path = garden.memory, garden.cache / f"stances-{FORMAT}.json"
    known, kept = cached(path) or ({}, [])
    sentences = {quote: Sentence(quote, key, [Stance(*one) for one in some]) for quote, key, some in kept}
    sources = dict(_sources(memory))
    new = [name for name in sources if name not in known]
    for done, name in enumerate(new):
        progress(done, len(new))
        known[name] = []
        with suppress(FileNotFoundError):
            for place, text in sources[name]():
                for quote in own_sentences(text):
                    if quote not in sentences:
                        sentences[quote] = Sentence.of(quote)
                    if sentences[quote].stances:
                        known[name].append((quote, tuple(place)))
    places = [(quote, Place(*place)) for name in sources for quote, place in known[name]]
    if new or len(sources) < len(known):
        used = {sentences[quote] for quote, _ in places}
        rows = [(one.quote, one.key, list(map(tuple, one.stances))) for one in used]
        keep(garden, path, [{name: known[name] for name in sources}, rows])
    barred = {where for where in {(p.project, p.folder) for _, p in places} if memory.brain.exclusions.cover(*where)}
    once: dict[tuple[str, str], Statement] = {}  # a fork has copies of its parent's messages
    for quote, place in places:
        if (place.project, place.folder) not in barred and (quote, place.holder) not in once:
            once[quote, place.holder] = Statement(sentences[quote], place)
    return Evidence(sorted(once.values(), key=lambda one: one.place.at), len(new))


def cached(path: Path) -> tuple[Any, Any] | None:
    try:
        first, second = orjson.loads(path.read_bytes())
    except (OSError, ValueError, TypeError):
        return None
    return first, second


def keep(garden: extending.Extension, path: Path, content: object) -> None:
    """Under the lock that forgetting takes, or this could put back what it has just removed."""
    catalog = garden.memory.catalog
    with suppress(StorageError), catalog.locked(1):
        if path.parent == garden.cache and catalog.edition().exists():
            files.replace(path, orjson.dumps(content), durable=False)


def _sources(memory: Memory) -> Iterator[tuple[str, Reader]]:
    """Each under a name that changes when it does."""
    folder = memory.catalog.copies
    for id, mark in archive.marks(folder).items() if memory.catalog.roots else ():
        yield f"{id} {mark}", partial(_typed, archive.Copy(folder, id), memory)
    if "vault" in memory.settings.extensions and not memory.extensions.problem("vault"):
        from agent_si.extensions.vault import Vault
        from agent_si.extensions.vault.folder import listing

        root = Vault("vault", memory).root
        for path, mark in sorted(listing(root).notes.items()):
            yield f"{root / path} {mark}", partial(_paragraphs, root, path)


def _typed(copy: archive.Copy, memory: Memory) -> Iterator[tuple[Place, str]]:
    origin, forgotten = copy.origin(), memory.brain.forgotten()
    if origin is None or memory.brain.exclusions.cover(origin.project, origin.folder):
        return
    withdrawn, offset = copy.withdrawn(), 0
    for message in copy.messages():
        typed = message.author == Author.PERSON and message.kind in ("text", "command") and not message.headless
        if typed and message.id not in withdrawn and not forgotten.covers_message(message, copy.id, origin.project):
            text = message.text.partition(" ")[2] if message.kind == "command" else message.text
            if not re.match(r"\W*agent-si\b", message.text):
                yield Place(copy.id, offset, message.at, message.id, origin.project, origin.folder), text
        offset += len(pages.render(message, message.id in withdrawn))


def _paragraphs(root: Path, path: str) -> Iterator[tuple[Place, str]]:
    from agent_si.extensions.vault.folder import MAX_NOTE
    from agent_si.extensions.vault.note import Note, day_in, masked

    file = root / path
    note = Note(masked(file.read_bytes().decode(errors="replace")) if file.stat().st_size <= MAX_NOTE else "")
    if {value.lower() for value in note.values(*_BY_OTHERS)} - {"me", "[[me]]", "false"}:
        return
    days = map(day_in, [*note.values("date", "created"), file.stem, *note.values("updated")])
    at = times.comparable(next(filter(None, days), datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat()))
    happened, hidden = day_in("".join(note.values("valid_from"))), note.commented_out()
    offset = line = 0
    for block in note.blocks:
        offset, line = offset + sum(map(len, note.lines[line : block.start])), block.start
        quoted = re.match(r"[\s*+-]*>", note.lines[line])
        # All that the vault writes bears a comment.
        if block.kind == "prose" and not quoted and line not in hidden and not re.search("<!--|%%", block.text):
            yield Place(f"vault:{path}", offset, at, str(file), happened=happened), " ".join(block.text.split())
