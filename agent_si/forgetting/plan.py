"""What a forgetting will take, and what would stay although it holds the same text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from agent_si.brain.rows import Claim, Note

Kept = Claim | Note
Messages = dict[str, set[str]]
"""By session, the ids of single messages."""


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


def take(plan: Plan, rows: list[Kept], messages: Messages, broken: dict[bytes, str]) -> None:
    plan.rows += rows
    plan.broken |= broken
    for session, ids in messages.items():
        if session not in plan.sessions:
            plan.messages.setdefault(session, set()).update(ids)


def named_rows(rows: Iterable[Kept]) -> list[str]:
    names = (f"fact {r.key}@{r.project or 'global'}" if isinstance(r, Claim) else f"note {r.id}" for r in rows)
    return list(dict.fromkeys(names))
