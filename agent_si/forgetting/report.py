"""Telling the person what goes and what stays."""

from typing import Any

from agent_si.brain.store import Brain
from agent_si.forgetting.plan import Messages, Plan, named_rows
from agent_si.forgetting.surveying import traces_of
from agent_si.text import counted, normalise


def described(brain: Brain, plan: Plan, offer: str) -> dict[str, Any]:
    """By id alone: an agent may repeat this, and its words would be stored again."""
    sessions = (f"session {id}" for id in sorted(plan.sessions))
    traces, notes = traces_of(brain, plan), []
    if plan.mentions:
        notes.append(f"A value alone also occurs in {', '.join(dict.fromkeys(plan.mentions))}, which --also leaves.")
    for path in sorted((brain.folder / "index").glob("*.txt")):
        if traces.repeated_in(normalise(path.read_text(encoding="utf-8", errors="replace"))):
            notes.append(f"nodecode-agent-si's excerpt {path} holds it too, and is yours to delete.")
    notes.append("The harness's own transcripts, and the history of any sync remote, are not ours and keep the text.")
    return {
        "goes": [*named_rows(plan.rows + plan.resting), *sessions, *_within(plan.messages), *plan.broken.values()],
        "still_held_by": holders(plan),
        **({"offer": offer} if holders(plan) else {}),
        "transcripts": sorted(plan.transcripts - {""}),
        "note": "\n".join(notes),
    }


def holders(plan: Plan) -> list[str]:
    return [*named_rows(plan.holding_rows), *_within(plan.holding_messages), *plan.holding_broken.values()]


def _within(messages: Messages) -> list[str]:
    return [f"{counted(len(ids), 'message')} in session {session}" for session, ids in sorted(messages.items())]
