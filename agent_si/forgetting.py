"""Forgetting: working out what will go, and ruling it. The catalog then takes it out of every file."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from agent_si import files, times
from agent_si.brain import quotes
from agent_si.brain.forgotten import text_digest, words_digest
from agent_si.brain.rows import Claim, Note, Ruling
from agent_si.brain.store import Brain
from agent_si.brain.traces import Traces
from agent_si.errors import Refused
from agent_si.finding import project_named
from agent_si.history import archive
from agent_si.history.archive import Copy, Origin
from agent_si.memory import Memory
from agent_si.projects import Exclusions, Project
from agent_si.text import counted, digest, normalise
from harness_readers.model import Author

Kept = Claim | Note
Messages = dict[str, set[str]]
"""By session, the ids of single messages."""

RARE = 10
"""A value in more messages than this is an everyday word, such as pnpm, and no trace of what is forgotten."""


@dataclass
class Plan:
    about: tuple[str, ...] = ()
    """The names of what the person asked to forget."""
    rows: list[Kept] = field(default_factory=list)
    sessions: set[str] = field(default_factory=set)
    projects: tuple[str, ...] = ()
    messages: Messages = field(default_factory=dict)
    broken: dict[bytes, str] = field(default_factory=dict)
    """Lines of the brain that are no rows, and where each is."""
    resting: list[Kept] = field(default_factory=list)
    """Notes that go because something that they rest on goes. Their other grounds stay."""
    holding_rows: list[Kept] = field(default_factory=list)
    holding_messages: Messages = field(default_factory=dict)
    holding_broken: dict[bytes, str] = field(default_factory=dict)
    """What would stay, and holds some of the same text."""
    mentions: list[str] = field(default_factory=list)
    """What has only a value in common with it."""
    session_messages: dict[str, bool] = field(default_factory=dict)
    """The ids in the sessions that go, and whether the ruling must name each."""
    session_texts: set[str] = field(default_factory=set)
    shared_texts: set[str] = field(default_factory=set)
    """The digests of those sessions' messages, short ones aside, and the ones that a session which stays also has."""
    session_typed: set[str] = field(default_factory=set)
    transcripts: set[str] = field(default_factory=set)


def forget(memory: Memory, here: Project, id: str, project: str, also: bool, dry_run: bool) -> dict[str, Any]:
    if bool(id) == bool(project):
        raise Refused("name one thing to forget: a key, a note's id, a session's id, or a project")
    brain = Brain(memory.brain.folder, Exclusions(()))  # what is excluded is still stored, and can be forgotten
    origins = {copy: origin for copy in archive.copies(memory.catalog.copies) if (origin := copy.origin())}
    offer = shlex.join(["agent-si", "forget", *([id] if id else ["--project", project]), "--also"])
    # The person may accept the offer afterwards, when the thing itself is gone.
    places = (f"{id}@{place}" for place in (*here.names, "global"))
    names = (id, *places) if id else here.names if project == "." else (project,)
    left = _left_behind(brain, names, origins)
    try:
        plan = _of_project(brain, here, project, origins) if project else _of_id(brain, here, id, origins)
    except Refused:
        if not (left.rows or left.messages or left.broken) or brain.seen_from(id, here):
            raise
        if not also:
            raise Refused(f"that is forgotten already. `{offer}` takes what still holds its text") from None
        plan = Plan(names)
    _read_sessions(plan, origins)
    _survey(brain, plan, origins)
    if also:
        _take(plan, plan.holding_rows, plan.holding_messages, plan.holding_broken)
        _take(plan, left.rows, left.messages, left.broken)
        _survey(brain, plan, origins)
    answer = _described(brain, plan, offer)
    if not dry_run:
        remove_strays(memory)  # first, since the call that finishes an interrupted forgetting does not
        with brain.writing():
            for log in brain.logs if plan.broken else ():
                log.remove(lambda row: False, broken=plan.broken)
            brain.rulings.append(_ruling(brain, plan))
    return {"status": "dry run" if dry_run else "forgotten", **answer}


def remove_strays(memory: Memory) -> None:
    """Delete the passing files that may hold text, such as prompts that the hook keeps until a turn's first tool."""
    memory.catalog.remove_strays()
    memory.extensions.remove_strays()
    files.remove_folder(memory.folders.held_prompts)
    files.remove_folder(memory.folders.passing)


def _of_id(brain: Brain, here: Project, id: str, origins: dict[Copy, Origin]) -> Plan:
    if archive.is_session_id(id):
        if not any(copy.id == id for copy in origins):
            raise Refused(f"there is no session {id}. Pass an id exactly as search showed it")
        return Plan((id,), sessions={id, *(copy.id for copy, origin in origins.items() if origin.parent_id == id)})
    if notes := [row for row in brain.stored() if isinstance(row, Note) and row.id == id]:
        return Plan((id,), rows=[*notes])
    fact = brain.one_named(id, here)
    return Plan((fact.full_id,), rows=[*fact.claims])


def _of_project(brain: Brain, here: Project, name: str, origins: dict[Copy, Origin]) -> Plan:
    rows = brain.stored()
    names = project_named(name, here, [*(row.project for row in rows), *(o.project for o in origins.values())])
    plan = Plan(
        (name, *names) if name != "." else names,
        rows=[row for row in rows if row.project in names],
        sessions={copy.id for copy, origin in origins.items() if origin.project in names},
        projects=names,
    )
    if not plan.rows and not plan.sessions:
        raise Refused(f"nothing is stored for the project {names[0]}")
    return plan


def _left_behind(brain: Brain, names: tuple[str, ...], origins: dict[Copy, Origin]) -> Plan:
    """What earlier forgettings of the same thing named, and is still there."""
    rows = brain.stored()
    earlier = [ruling for ruling in brain.rulings.rows if set(ruling.about) & set(map(digest, names))]
    spared, left = {id for r in earlier for id in r.spares}, {name for r in earlier for name in r.leaves}
    held = {copy.id: {m.id for m in copy.texts() if digest(m.id) in left} for copy in origins if left}
    return Plan(
        rows=[row for row in rows if row.id in spared],
        messages={session: ids for session, ids in held.items() if ids},
        broken={line: place for line, place in _broken_lines(brain).items() if _line_digest(line) in left},
    )


def _take(plan: Plan, rows: list[Kept], messages: Messages, broken: dict[bytes, str]) -> None:
    plan.rows += rows
    plan.broken |= broken
    for session, ids in messages.items():
        if session not in plan.sessions:
            plan.messages.setdefault(session, set()).update(ids)


def _traces(brain: Brain, plan: Plan) -> Traces:
    return Traces(plan.rows, (brain.message(row.source) for row in plan.rows), plan.session_typed)


def _survey(brain: Brain, plan: Plan, origins: dict[Copy, Origin]) -> None:
    """Find the messages that go with the plan's rows, and all that would stay although it holds the same text."""
    traces, worded = _traces(brain, plan), _message_digests(brain, plan.rows)
    _survey_messages(plan, origins, traces, worded)
    worded |= plan.session_texts
    going, sources = {row.id for row in plan.rows}, {row.source for row in plan.rows} - {""}
    taken = {*plan.session_messages}.union(*plan.messages.values())
    plan.holding_rows, plan.resting = [], []
    for row in (row for row in brain.stored() if row.id not in going):
        wording = (row.value, row.description) if isinstance(row, Claim) else (row.title, row.fact)
        text = normalise("\n".join([brain.message(row.source), row.quote, row.sentence, *wording]))
        if any(place in plan.sessions or what in taken for place, what in row.grounds):
            plan.resting.append(row)
        elif (
            row.source in sources or row.message_id in taken or row.message_digest in worded or traces.repeated_in(text)
        ):
            plan.holding_rows.append(row)
        elif traces.values_in(text):
            plan.mentions += _named([row])
    plan.holding_broken = {
        line: place
        for line, place in _broken_lines(brain).items()
        if line not in plan.broken and traces.repeated_in(normalise(line.decode(errors="replace")), loosely=True)
    }


def _read_sessions(plan: Plan, origins: dict[Copy, Origin]) -> None:
    now = times.now()
    for copy, origin in ((copy, origin) for copy, origin in origins.items() if copy.id in plan.sessions):
        plan.transcripts.add(origin.transcript)
        for message in copy.texts():
            typed = message.author == Author.PERSON
            # A project's ids would be very many, and its digest covers all up to now. That leaves those that the
            # gate needs, and those whose time cannot be trusted: a file with no times gets the time of its last change.
            named = not plan.projects or typed or message.at > now or origin.harness == "session"
            plan.session_messages[message.id] = named
            if typed:
                plan.session_typed.add(normalise(message.text))
            if message.kind in ("call", "error") or quotes.count_words(message.text[:500]) >= quotes.MIN_WORDS:
                plan.session_texts.add(text_digest(message))


def _survey_messages(plan: Plan, origins: dict[Copy, Origin], traces: Traces, worded: set[str]) -> None:
    cited = {row.message_id for row in plan.rows} - {""}
    plan.holding_messages, plan.mentions, plan.shared_texts = {}, [], set()
    mentioning: dict[str, list[tuple[str, str]]] = {}
    for copy, origin in origins.items():
        replying = False
        for message in copy.texts() if copy.id not in plan.sessions else ():
            text, typed = normalise(message.text), message.author == Author.PERSON
            quoted = message.id in cited or (typed and digest(text) in worded)
            replying = quoted or (replying and not typed)
            loosely = replying or message.author == Author.HARNESS  # only a broken line has that author and text
            if quoted or message.id in plan.messages.get(copy.id, ()):
                plan.messages.setdefault(copy.id, set()).add(message.id)
                plan.transcripts.add(origin.transcript)
            elif plan.session_texts and (same := text_digest(message)) in plan.session_texts:
                plan.shared_texts.add(same)
                plan.holding_messages.setdefault(copy.id, set()).add(message.id)
            elif message.id in plan.session_messages or traces.repeated_in(text, loosely):
                plan.holding_messages.setdefault(copy.id, set()).add(message.id)
            else:
                for value in traces.values_in(text):
                    mentioning.setdefault(value, []).append((copy.id, message.id))
    everyday: set[str] = set()
    for value, places in mentioning.items():
        if len(ids := {id for _, id in places}) > RARE or len(value) < 4:
            everyday |= ids
        else:
            for session, id in places:
                plan.holding_messages.setdefault(session, set()).add(id)
    plan.mentions += [counted(len(everyday), "other message")] if everyday else []


def _broken_lines(brain: Brain) -> dict[bytes, str]:
    return {
        line: f"a broken row in {log.path} line {number}"
        for log in brain.logs
        for number, (line, row) in enumerate(log.parsed(log.content()), 1)
        if isinstance(row, ValueError)
    }


def _line_digest(line: bytes) -> str:
    return digest(line.decode(errors="replace"))


def _message_digests(brain: Brain, rows: Iterable[Kept]) -> set[str]:
    """Not of short answers, or forgetting one "6543" would take them all."""
    messages = (brain.message(row.source) for row in rows)
    return {words_digest(message) for message in messages if quotes.count_words(message) >= quotes.MIN_WORDS}


def _ruling(brain: Brain, plan: Plan) -> Ruling:
    words = {*(row.digest for row in plan.rows), *_message_digests(brain, plan.rows)}
    ids = {row.message_id for row in plan.rows if row.message_id}.union(*plan.messages.values())
    ids |= {id for id, named in plan.session_messages.items() if named}
    if not plan.projects:  # a project's own digest covers its forks
        words |= plan.session_texts - plan.shared_texts
    # A source that no row cites, left by a crash or a full disk, would outlive its session unseen.
    brain.sources.refresh()
    words |= {source.id for source in brain.sources.rows if normalise(source.message) in plan.session_typed}
    forks = [session for session, held in plan.holding_messages.items() if held & plan.session_messages.keys()]
    held = {digest(id) for ids_held in plan.holding_messages.values() for id in ids_held}
    at, forgets = times.now(), sorted({*words, *map(digest, [*plan.sessions, *plan.projects])})
    messages = sorted(map(digest, ids))
    return Ruling(
        id=f"rul-{digest(at, *forgets, *messages)}",
        at=at,
        kind="forget",
        forgets=tuple(forgets),
        messages=tuple(messages),
        spares=(*(row.id for row in plan.holding_rows), *forks),
        about=tuple(sorted(map(digest, plan.about))) if _holders(plan) else (),
        leaves=tuple(sorted({*held, *map(_line_digest, plan.holding_broken)})),
    )


def _described(brain: Brain, plan: Plan, offer: str) -> dict[str, Any]:
    """By id alone: an agent may repeat this, and its words would be stored again."""
    sessions = (f"session {id}" for id in sorted(plan.sessions))
    traces, notes = _traces(brain, plan), []
    if plan.mentions:
        notes.append(f"A value alone also occurs in {', '.join(dict.fromkeys(plan.mentions))}, which --also leaves.")
    for path in sorted((brain.folder / "index").glob("*.txt")):
        if traces.repeated_in(normalise(path.read_text(encoding="utf-8", errors="replace"))):
            notes.append(f"nodecode-agent-si's excerpt {path} holds it too, and is yours to delete.")
    notes.append("The harness's own transcripts, and the history of any sync remote, are not ours and keep the text.")
    return {
        "goes": [*_named(plan.rows + plan.resting), *sessions, *_within(plan.messages), *plan.broken.values()],
        "still_held_by": _holders(plan),
        **({"offer": offer} if _holders(plan) else {}),
        "transcripts": sorted(plan.transcripts - {""}),
        "note": "\n".join(notes),
    }


def _holders(plan: Plan) -> list[str]:
    return [*_named(plan.holding_rows), *_within(plan.holding_messages), *plan.holding_broken.values()]


def _named(rows: Iterable[Kept]) -> list[str]:
    names = (f"fact {r.key}@{r.project or 'global'}" if isinstance(r, Claim) else f"note {r.id}" for r in rows)
    return list(dict.fromkeys(names))


def _within(messages: Messages) -> list[str]:
    return [f"{counted(len(ids), 'message')} in session {session}" for session, ids in sorted(messages.items())]
