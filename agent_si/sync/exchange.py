"""One sync: clone the remote's tip, merge both ways, push, and delete the clone."""

import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson

from agent_si import files
from agent_si.brain.forgotten import Forgotten
from agent_si.brain.log import Log
from agent_si.brain.store import FORMAT, FORMAT_FILE, format_in
from agent_si.errors import Busy, Refused, StorageError
from agent_si.forgetting import remove_strays
from agent_si.history import archive
from agent_si.history.archive import Copy
from agent_si.memory import Memory
from agent_si.projects import Exclusions
from agent_si.sync import rows
from agent_si.sync.address import Address
from agent_si.sync.clone import Clone, cloned
from agent_si.sync.rows import Rows
from agent_si.sync.sessions import Dialogue

Going = dict[str, dict[str, int]]
"""By project, how many claims, notes and sessions would be sent."""
Agree = Callable[[str, Going], bool]

ATTEMPTS = 8
_BOILERPLATE = r"(?i)(readme|licen[cs]e)(\.\w+)?|\.git(ignore|attributes)"
"""What a hosting service offers to put in a new repository."""


class Record:
    """This machine's last remote, and for each remote what the person has agreed to send there."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            stored = orjson.loads(path.read_text(encoding="utf-8-sig"))
            self.remote = str(stored["remote"])
            self.agreed = {remote: set(names) for remote, names in stored["agreed"].items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):  # the person is then simply asked again
            self.remote, self.agreed = "", {}

    def save(self) -> None:
        stored = {"remote": self.remote, "agreed": self.agreed}
        files.replace(self._path, orjson.dumps(stored, sorted, orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def sync(memory: Memory, remote: str, sessions: bool, agree: Agree, wait: float) -> dict[str, Any]:
    with files.locked(memory.catalog.sync_lock, wait):
        record = Record(memory.folders.state / "sync.json")
        if not (remote or record.remote):
            raise Refused("name a private git repository the first time: agent-si sync git@github.com:you/brain.git")
        address = Address.parse(remote or record.remote)
        agreed = record.agreed.setdefault(address.shown, set())
        received: Counter[str] = Counter()
        for attempt in range(ATTEMPTS):
            time.sleep(random.uniform(0, 0.1 * attempt))
            with cloned(address, memory.catalog.sync_clone) as clone:
                exchange = Exchange(memory, clone, sessions)
                changed = clone.commit(exchange.outgoing())
                going = sorted(exchange.going.items())
                if asking := {name: dict(kinds) for name, kinds in going if _consents(name, kinds) - agreed}:
                    if not agree(address.shown, asking):
                        raise Refused("nothing was synced. Put a project in exclude_projects to keep it here")
                    agreed.update(*(_consents(name, kinds) for name, kinds in going))
                received.update(exchange.take_in(wait))
                record.remote = address.shown
                record.save()
                # What was forgotten while we asked must not go.
                if memory.brain.forgotten().ids == exchange.forgotten.ids and (not changed or clone.push()):
                    return {
                        "status": "synced",
                        "remote": address.shown,
                        "sent": exchange.sent,
                        "received": dict(received),
                        "projects": [name for name, _ in going],
                    }
    raise Busy(f"busy: other machines kept pushing to {address.shown}. Nothing is lost. Sync again")


def _consents(project: str, kinds: Counter[str]) -> set[str]:
    """Agreeing to send a project's facts is not agreeing to send its conversations."""
    return {f"{'sessions' if kind == 'sessions' else 'facts'} of {project}" for kind in kinds}


class Exchange:
    def __init__(self, memory: Memory, clone: Clone, sessions: bool) -> None:
        self._memory, self._brain, self._clone, self._sessions = memory, memory.brain, clone, sessions
        self._check_remote()
        self._remote, self._local = Rows.read(self._brain, self._remote_file), Rows.read(self._brain)
        self._follow_ups = self._remote.union(self._local).follow_ups()
        self._local = self._local.union(self._follow_ups)
        self.forgotten = Forgotten([*self._remote.rulings.values(), *self._local.rulings.values()])
        named = (re.fullmatch(r"sessions/(\w+)-(\w+)\.jsonl", path) for path in clone.entries)
        self._remote_ids = {id for found in named if found and archive.is_session_id(id := f"{found[1]}:{found[2]}")}
        self.going: dict[str, Counter[str]] = {}
        self.sent: dict[str, int] = {}

    def outgoing(self) -> Iterator[tuple[str, bytes | None]]:
        """The remote's files that change. It fills in `going` and `sent`."""
        both = self._remote.union(self._local)
        new = both.passing(self.forgotten, self._brain.exclusions).beyond(self._remote)
        self.sent = new.counts() | {"sessions": 0}
        for kind, of_kind in (("claims", new.claims), ("notes", new.notes)):
            for row in of_kind.values():
                self.going.setdefault(row.project or "global", Counter())[kind] += 1
        # What another machine sent stays, although this one may exclude it.
        tip = self._remote.union(new).passing(self.forgotten, Exclusions(()))
        if "format.json" not in self._clone.entries:
            yield "format.json", FORMAT_FILE
        for path, content in rows.as_files(self._brain, tip, self._remote_file):
            if path not in self._clone.entries or content != self._clone.read(path):
                yield path, content
        yield from self._outgoing_sessions()

    def take_in(self, wait: float) -> dict[str, int]:
        received = rows.take_in(self._brain, self._remote.union(self._follow_ups)).counts() | {"sessions": 0}
        if received["rulings"]:
            remove_strays(self._memory)
        if self._sessions:
            with self._memory.catalog.locked(wait):
                received["sessions"] = sum(map(self._take_session, sorted(self._remote_ids)))
        return received

    def _outgoing_sessions(self) -> Iterator[tuple[str, bytes | None]]:
        local_ids = set(archive.marks(self._memory.catalog.copies)) if self._sessions else set()
        newly_forgotten = self.forgotten.ids != Forgotten(self._remote.rulings.values()).ids
        for id in sorted(local_ids | (self._remote_ids if newly_forgotten else set())):
            before = self._clone.read(_path(id))
            theirs = Dialogue.parse(id, before).outgoing()
            merged = theirs = theirs.remembered(self.forgotten)
            if id in local_ids and self._may_travel(ours := self._local_session(id), theirs):
                merged = theirs.union(ours.outgoing().remembered(self.forgotten)).remembered(self.forgotten)
                if merged.content() != theirs.content():
                    self.going.setdefault(ours.origin.project, Counter())["sessions"] += 1
                    self.sent["sessions"] += 1
            if (content := merged.content()) != (before or None):
                yield _path(id), content

    def _take_session(self, id: str) -> bool:
        ours, theirs = self._local_session(id), Dialogue.parse(id, self._clone.read(_path(id))).outgoing()
        if not self._may_travel(theirs, ours):
            return False
        forgotten = self._brain.forgotten()
        content = ours.union(theirs.remembered(forgotten)).remembered(forgotten).content()
        if not content or content == ours.remembered(forgotten).content():
            return False
        files.replace(Copy(self._memory.catalog.copies, id).path, content)
        return True

    def _may_travel(self, session: Dialogue, counterpart: Dialogue) -> bool:
        """Not if its first line is damaged, since it may be of an excluded project."""
        origins = (session.origin, counterpart.origin)
        return bool(origins[0].project) and not any(self._brain.exclusions.cover(o.project, o.folder) for o in origins)

    def _local_session(self, id: str) -> Dialogue:
        return Dialogue.parse(id, files.content(Copy(self._memory.catalog.copies, id).path))

    def _remote_file(self, log: Log[Any]) -> bytes:
        return self._clone.read(log.path.name)

    def _check_remote(self) -> None:
        clone, shown = self._clone, self._clone.address.shown
        version = format_in(clone.read("format.json"))
        if version and version > FORMAT:
            raise StorageError(f"the brain in {shown} has a newer format than this agent-si knows. Upgrade agent-si")
        if version and any(log.path.name in clone.entries for log in self._brain.logs):
            return
        foreign = [path for path in clone.entries if not re.fullmatch(_BOILERPLATE, path)] or clone.branches[1:]
        if foreign:
            raise Refused(
                f"{shown} holds something other than a brain, such as {foreign[0][:80]!a}. "
                "Nothing was changed. Give an empty repository, or one that agent-si has synced with"
            )


def _path(id: str) -> str:
    return Copy(Path("sessions"), id).path.as_posix()
