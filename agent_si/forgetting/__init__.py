"""Forgetting: working out what will go, and ruling it. The catalog then takes it out of every file."""

import shlex
from typing import Any

from agent_si import files, times
from agent_si.brain.rows import Note, Ruling
from agent_si.brain.store import Brain
from agent_si.errors import Refused
from agent_si.finding import project_named
from agent_si.forgetting.plan import Plan, take
from agent_si.forgetting.report import described, holders
from agent_si.forgetting.surveying import left_behind, line_digest, message_digests, read_sessions, survey
from agent_si.history import archive
from agent_si.history.archive import Copy, Origin
from agent_si.memory import Memory
from agent_si.projects import Exclusions, Project
from agent_si.text import digest, normalise


def forget(memory: Memory, here: Project, id: str, project: str, also: bool, dry_run: bool) -> dict[str, Any]:
    if bool(id) == bool(project):
        raise Refused("name one thing to forget: a key, a note's id, a session's id, or a project")
    brain = Brain(memory.brain.folder, Exclusions(()))  # what is excluded is still stored, and can be forgotten
    origins = {copy: origin for copy in archive.copies(memory.catalog.copies) if (origin := copy.origin())}
    offer = shlex.join(["agent-si", "forget", *([id] if id else ["--project", project]), "--also"])
    # The person may accept the offer afterwards, when the thing itself is gone.
    places = (f"{id}@{place}" for place in (*here.names, "global"))
    names = (id, *places) if id else here.names if project == "." else (project,)
    left = left_behind(brain, names, origins)
    try:
        plan = _of_project(brain, here, project, origins) if project else _of_id(brain, here, id, origins)
    except Refused:
        if not (left.rows or left.messages or left.broken) or brain.seen_from(id, here):
            raise
        if not also:
            raise Refused(f"that is forgotten already. `{offer}` takes what still holds its text") from None
        plan = Plan(names)
    read_sessions(plan, origins)
    survey(brain, plan, origins)
    if also:
        take(plan, plan.holding_rows, plan.holding_messages, plan.holding_broken)
        take(plan, left.rows, left.messages, left.broken)
        survey(brain, plan, origins)
    answer = described(brain, plan, offer)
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


def _ruling(brain: Brain, plan: Plan) -> Ruling:
    words = {*(row.digest for row in plan.rows), *message_digests(brain, plan.rows)}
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
        about=tuple(sorted(map(digest, plan.about))) if holders(plan) else (),
        leaves=tuple(sorted({*held, *map(line_digest, plan.holding_broken)})),
    )
