"""Histories whose questions have labelled evidence. docs/benchmarks.md gives the file format."""

import gzip
import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from bench.product import Failed


class Message(NamedTuple):
    session: int
    role: str
    text: str
    at: datetime
    """No two in a history share a second, so a hit's time names its message."""


class Question(NamedTuple):
    text: str
    evidence: frozenset[Message]


class History(NamedTuple):
    messages: list[Message]
    questions: list[Question]


def load(path: Path) -> list[History]:
    try:
        lines = gzip.decompress(path.read_bytes()).splitlines()
        histories = [_history(json.loads(line)) for line in lines if line.strip()]
    except (OSError, EOFError, ValueError, LookupError, TypeError) as error:
        raise Failed(f"cannot read {path}: {error!r}. docs/benchmarks.md gives the format") from error
    if len(histories) < 2:
        raise Failed(f"{path} needs two or more histories, since noise is measured with another history's questions")
    return histories


def utc(text: str) -> datetime:
    moment = datetime.fromisoformat(text).replace(microsecond=0)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _history(given: dict[str, Any]) -> History:
    by_id: dict[str, Message] = {}
    taken: set[datetime] = set()
    for number, session in enumerate(given["sessions"]):
        times = next(
            times for times in _timings(utc(session["at"]), len(session["messages"])) if taken.isdisjoint(times)
        )
        taken.update(times)
        for message, at in zip(session["messages"], times, strict=True):
            by_id[message["id"]] = Message(number, message["role"], message["text"], at)
    questions = [Question(one["text"], frozenset(by_id[id] for id in one["evidence"])) for one in given["questions"]]
    return History(list(by_id.values()), questions)


def _timings(start: datetime, messages: int) -> Iterator[list[datetime]]:
    """A message a second from `start`, then from each later minute."""
    for delay in count():
        yield [start + timedelta(minutes=delay, seconds=n) for n in range(messages)]
