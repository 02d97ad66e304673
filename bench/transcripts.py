"""Claude Code transcripts: writing the benchmarks' own, and reading them for the peers."""

import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson


class Turn(NamedTuple):
    role: str
    content: str | list[dict[str, Any]]
    at: datetime | None = None


class Transcript:
    def __init__(self, root: Path, folder: Path, name: str) -> None:
        """Every id follows from `name`, so that two runs read the same conversation."""
        self._id, self._folder, self._rows = uuid.uuid5(uuid.NAMESPACE_OID, name), folder, 0
        self.path = root / "-app" / f"{self._id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, turns: Iterable[Turn]) -> None:
        with self.path.open("ab") as file:
            for role, content, at in turns:
                typed = role == "user" and isinstance(content, str)
                blocks = [{"type": "text", "text": content}] if isinstance(content, str) and not typed else content
                row = {
                    "parentUuid": uuid.uuid5(self._id, str(self._rows - 1)) if self._rows else None,
                    "type": role,
                    **({"origin": {"kind": "human"}} if typed else {}),
                    "message": {"role": role, "content": blocks},
                    "uuid": uuid.uuid5(self._id, str(self._rows)),
                    "timestamp": (at or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                    "cwd": str(self._folder),
                    "sessionId": self._id,
                }
                file.write(orjson.dumps(row) + b"\n")
                self._rows += 1


def files_under(root: Path) -> list[Path]:
    return sorted(root.rglob("*.jsonl"))


def rows_in(paths: Iterable[Path]) -> Iterator[dict[str, Any]]:
    for path in paths:
        with path.open("rb") as lines:
            yield from map(orjson.loads, lines)


def turns_in(paths: Iterable[Path]) -> Iterator[Turn]:
    return (Turn(row["type"], row["message"]["content"]) for row in rows_in(paths) if "message" in row)


def dialogue_in(paths: Iterable[Path]) -> Iterator[str]:
    """What the person and the model said, without tool calls and their output."""
    for turn in turns_in(paths):
        if isinstance(turn.content, str):
            yield turn.content
        else:
            yield from (block["text"] for block in turn.content if block["type"] == "text")
