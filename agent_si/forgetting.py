"""Forgetting: working out what will go, and ruling it. The catalog then takes it out of every file."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from agent_si import times
from agent_si.brain import quotes
from agent_si.brain.forgotten import words_digest
from agent_si.brain.rows import Claim, Note, Ruling
from agent_si.errors import Refused
from agent_si.finding import project_named
from agent_si.history import archive
from agent_si.history.archive import Copy, Origin
from agent_si.memory import Memory
from agent_si.projects import Project
from agent_si.text import counted, digest, normalise
from harness_readers.model import Author

Kept = Claim | Note


@dataclass
class Plan:
    rows: list[Kept] = field(default_factory=list)
    sessions: set[str] = field(default_factory=set)
    projects: tuple[str, ...] = ()
    messages: dict[str, set[str]] = field(default_factory=dict)
    """By session, the ids of single messages that go."""
    holding_rows: list[Kept] = field(default_factory=list)
    holding_messages: dict[str, set[str]] = field(default_factory=dict)
    """What would stay, and holds some of the same text."""
    session_messages: set[str] = field(default_factory=set)
    transcripts: set[str] = field(default_factory=set)


def forget(memory: Memory, here: Project, id: str, project: str, also: bool, dry_run: bool) -> dict[str, Any]:
    if bool(id) == bool(project):
        raise Refused("name one thing to forget: a key, a note's id, a session's id, or a project")
    origins = {copy: origin for copy in archive.copies(memory.catalog.copies) if (origin := copy.origin())}
    plan = _of_project(memory, here, project, origins) if project else _of_id(memory, here, id, origins)
    _survey(memory, plan, origins)
    if also:
        plan.rows += plan.holding_rows
        for session, ids in plan.holding_messages.items():
            plan.messages.setdefault(session, set()).update(ids)
        _survey(memory, plan, origins)
    answer = _described(memory, plan)
    if not dry_run:
        ruling = _ruling(memory, plan)
        with memory.brain.writing():
            memory.brain.rulings.append(ruling)
        memory.catalog.remove_strays()
    return {"status": "dry run" if dry_run else "forgotten", **answer}


def _of_id(memory: Memory, here: Project, id: str, origins: dict[Copy, Origin]) -> Plan:
    if archive.is_session_id(id):
        if not any(copy.id == id for copy in origins):
            raise Refused(f"there is no session {id}. Pass an id exactly as search showed it")
        helpers = {c.id for c, origin in origins.items() if archive.session_id(origin.harness, origin.parent) == id}
        return Plan(sessions={id, *helpers})
    note = memory.brain.note(id)
    return Plan(rows=[note] if note else [*memory.brain.one_named(id, here).claims])


def _of_project(memory: Memory, here: Project, name: str, origins: dict[Copy, Origin]) -> Plan:
    rows = memory.brain.stored()
    names = project_named(name, here, [*(row.project for row in rows), *(o.project for o in origins.values())])
    plan = Plan(
        rows=[row for row in rows if row.project in names],
        sessions={copy.id for copy, origin in origins.items() if origin.project in names},
        projects=names,
    )
    if not plan.rows and not plan.sessions:
        raise Refused(f"nothing is stored for the project {names[0]}")
    return plan


def _survey(memory: Memory, plan: Plan, origins: dict[Copy, Origin]) -> None:
    """Find the messages that go with the plan's rows, and all that would stay although it holds the same text."""
    needles = {normalise(row.quote) for row in plan.rows if quotes.count_words(row.quote) >= quotes.MIN_WORDS}
    worded, cited = _message_digests(memory, plan.rows), {row.message_id for row in plan.rows} - {""}
    for copy, origin in origins.items():
        if copy.id in plan.sessions:
            plan.session_messages.update(message.id for message in copy.messages())
            plan.transcripts.add(origin.transcript)
    plan.holding_messages = {}
    for copy, origin in origins.items():
        for message in copy.messages() if copy.id not in plan.sessions else ():
            if message.id in cited or (message.author == Author.PERSON and words_digest(message.text) in worded):
                plan.messages.setdefault(copy.id, set()).add(message.id)
            if message.id in plan.messages.get(copy.id, ()):
                plan.transcripts.add(origin.transcript)
            elif message.text and (message.id in plan.session_messages or _holds(message.text, needles)):
                plan.holding_messages.setdefault(copy.id, set()).add(message.id)
    going, sources = {row.id for row in plan.rows}, {row.source for row in plan.rows} - {""}
    plan.holding_rows = [
        row
        for row in memory.brain.stored()
        if row.id not in going
        and (
            row.source in sources
            or row.message_id in plan.session_messages
            or row.message_digest in worded
            or _holds("\n".join([memory.brain.message(row.source), *vars(row).values()]), needles)
        )
    ]


def _holds(text: str, needles: set[str]) -> bool:
    text = normalise(text) if needles else ""
    return any(needle in text for needle in needles)


def _message_digests(memory: Memory, rows: Iterable[Kept]) -> set[str]:
    """Not of short answers, or forgetting one "6543" would take them all."""
    messages = (memory.brain.message(row.source) for row in rows)
    return {words_digest(message) for message in messages if quotes.count_words(message) >= quotes.MIN_WORDS}


def _ruling(memory: Memory, plan: Plan) -> Ruling:
    words = {*(row.digest for row in plan.rows), *_message_digests(memory, plan.rows)}
    ids = {row.message_id for row in plan.rows if row.message_id}.union(*plan.messages.values())
    # A project's digest already covers its forks, and its ids would be very many.
    ids |= set() if plan.projects else plan.session_messages
    forks = [session for session, held in plan.holding_messages.items() if held & plan.session_messages]
    at, forgets = times.now(), sorted({*words, *map(digest, [*plan.sessions, *plan.projects])})
    return Ruling(
        id=f"rul-{digest(at, *forgets)}",
        at=at,
        kind="forget",
        forgets=tuple(forgets),
        messages=tuple(sorted(map(digest, ids))),
        spares=(*(row.id for row in plan.holding_rows), *forks),
    )


def _described(memory: Memory, plan: Plan) -> dict[str, Any]:
    """By id alone: an agent may repeat this, and its words would be stored again."""
    quoted = {normalise(row.quote) for row in plan.rows if row.quote}
    damaged = [
        f"a broken row in {log.path}, which only you can edit"
        for log in memory.brain.logs
        for line, row in log.parsed(log.content())
        if isinstance(row, ValueError) and _holds(line.decode(errors="replace"), quoted)
    ]
    return {
        "goes": [*_named(plan.rows), *(f"session {id}" for id in sorted(plan.sessions)), *_within(plan.messages)],
        "still_held_by": [*_named(plan.holding_rows), *_within(plan.holding_messages), *damaged],
        "transcripts": sorted(plan.transcripts - {""}),
        "note": "The harness's own transcripts, and the history of any sync remote, are not ours and keep the text.",
    }


def _named(rows: Iterable[Kept]) -> list[str]:
    names = (f"fact {r.key}@{r.project or 'global'}" if isinstance(r, Claim) else f"note {r.id}" for r in rows)
    return list(dict.fromkeys(names))


def _within(messages: dict[str, set[str]]) -> list[str]:
    return [f"{counted(len(ids), 'message')} in session {session}" for session, ids in sorted(messages.items())]
