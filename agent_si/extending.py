"""The extension interface. The built-in extensions use exactly this; see docs/extensions.md."""

import importlib
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeVar

from agent_si import files, times
from agent_si.errors import AgentSiError, Refused, StorageError
from agent_si.projects import Project
from agent_si.search.model import Entry, Match
from agent_si.search.shelf import Hit, Shelf
from agent_si.search.signal import Passage, Signal
from agent_si.text import digest

if TYPE_CHECKING:
    import click

    from agent_si.brain.forgotten import Forgotten
    from agent_si.brain.rows import Sourced
    from agent_si.cell import Cell
    from agent_si.memory import Memory
    from agent_si.tools import Tool

GROUP = "agent_si.extensions"
BUILT_IN = ("vault", "audit", "garden", "associations", "semantic", "web")
"""Known by name, so that their commands can say how to turn them on without every search listing the entry points."""
OWNERS = {"traps": "audit", "related": "associations", "trends": "associations", "desk": "associations"}
"""The built-in commands that are not named after their extension."""
KEPT = "kept"
T = TypeVar("T")


class Side(NamedTuple):
    """One of the statements that a decision is between."""

    text: str
    about: str = ""
    id: str = ""
    offset: int = 0
    """With `id`, where `Cell.get` shows it."""


class Choice(NamedTuple):
    value: str
    """What `decide` is given."""
    label: str
    side: int | None = None
    """The number of the side that it favours."""
    asks: str = ""
    """What to ask the person, if it needs their own words."""


class OpenItem(NamedTuple):
    """Something that only the person can decide."""

    id: str
    text: str
    command: str
    """What decides it."""
    title: str = ""
    """Shown instead of `text` where the sides are shown too."""
    at: str = ""
    sides: Sequence[Side] = ()
    choices: Sequence[Choice] = ()


class Extension:
    """Subclass it and override what you need. It is made before every prompt, so import heavy things in the methods."""

    requires: ClassVar[tuple[str, ...]] = ()
    """The top-level modules that the pip extra of the same name installs."""

    def __init__(self, name: str, memory: "Memory") -> None:
        self.name, self.memory = name, memory
        self.settings: dict[str, Any] = memory.tables.get(name, {})
        """Its table in config.toml."""
        self.data = memory.folders.data / "extensions" / name
        """For what cannot be derived. `forget` must clear forgotten text out of it."""
        self._reusing = threading.Lock()
        self._reused: dict[str, tuple[object, Any]] = {}

    @property
    def cache(self) -> Path:
        """For what can be derived. It is deleted with the index, and so whenever something is forgotten."""
        return self.memory.catalog.edition().folder / "extensions" / self.name

    @property
    def passing(self) -> Path:
        """For text that no forgetting can be traced to. Each one deletes it, even while the extension is off."""
        return self.memory.folders.passing / self.name

    @property
    def kept(self) -> Path:
        """For what is costly to derive. It outlives the index, so clear what is gone out of it in `indexed`."""
        return self.memory.folders.cache / KEPT / self.name

    def reused(self, name: str, work: Callable[[], T]) -> T:
        """What `work` last gave in this process, unless the index, the brain or the hour has changed since."""
        with self._reusing:
            edition, logs = self.memory.catalog.edition(), self.memory.brain.logs
            indexed = edition.ledger.query("select id, stamp from sessions")
            shelves = [shelf.version(thorough=True) for shelf in self.memory.catalog.shelves]
            state = indexed, shelves, [files.stamp(log.path) for log in logs], times.now()[:13]
            if name not in self._reused or self._reused[name][0] != state:
                self._reused[name] = state, work()
            result: T = self._reused[name][1]
            return result

    def shelves(self) -> Iterable[Shelf]:
        """Documents for search, get and recall."""
        return ()

    def tags(self, document: str) -> Iterable[str]:
        """What the person tagged a document with, if it is on one of these shelves."""
        return ()

    def signals(self, query: str, wait: bool) -> Iterable[Signal]:
        """More candidates for a search, and a say in their order. Without `wait`, give only what is ready."""
        return ()

    def serving(self) -> None:
        """The server has started. Return at once, and do what is slow in a thread."""

    def indexed(self) -> None:
        """The index has caught up, and is still locked. Any process may call this, the hook too, so be quick."""

    def close(self, wait: float | None) -> None:
        """Stop your threads, waiting that many seconds for them."""

    def tools(self) -> Iterable["Tool"]:
        return ()

    def commands(self) -> Iterable["click.Command"]:
        return ()

    def status(self, cell: "Cell") -> Iterable[str]:
        """Lines for `agent-si status`."""
        return ()

    def started(self, cell: "Cell", harness: str, conversation: str, transcript: Path | None) -> Iterable[str]:
        """Called at a conversation's first prompt, which waits for it. Lines for the person and the model."""
        return ()

    def prepare(self, progress: Callable[[int, int], None]) -> None:
        """Called by `agent-si index` once the index is up to date, for slow work that later commands need."""

    def searched(self, cell: "Cell", answer: dict[str, Any]) -> None:
        """Called after each search, which waits for it. Recall is no search."""

    def opened(self, cell: "Cell", answer: dict[str, Any]) -> None:
        """Called after each get, which waits for it."""

    def awaiting(self, cell: "Cell") -> Iterable[OpenItem]:
        """What awaits the person's decision."""
        return ()

    def undoable(self, cell: "Cell") -> Iterable[OpenItem]:
        """What was done lately and the person may undo, newest first."""
        return ()

    def diff(self, id: str) -> str:
        """What an item of `undoable` changed, as a unified diff."""
        raise Refused(f"the extension {self.name} has no changes to show")

    def decide(self, cell: "Cell", id: str, choice: str, wording: str) -> str:
        """Carry out one of an item's choices, and say what happened. The caller vouches that the person chose it."""
        raise Refused(f"the extension {self.name} takes no decisions")

    def reports(self, cell: "Cell") -> Iterable[tuple[str, dict[str, Any]]]:
        """Named answers for a front to draw."""
        return ()

    def checks(self, cell: "Cell") -> Iterable[tuple[Literal["ok", "note", "fault"], str]]:
        """For `agent-si doctor`: each a level and a line."""
        return ()

    def forget(self, forgotten: "Forgotten") -> None:
        """Called after each forgetting, and again whenever the index is rebuilt."""

    def remains(self, gone: Sequence["Sourced"]) -> Iterable[str]:
        """Lines for the answer to `forget`: what stays in files that are the person's own. A dry run has no rows."""
        return ()


class Extensions:
    """Those that the settings name. A broken one is reported and skipped."""

    def __init__(self, memory: "Memory") -> None:
        self._failures: dict[str, str] = {}
        self._kept = memory.folders.cache / KEPT
        self._loaded: list[Extension] = []
        for name in dict.fromkeys(memory.settings.extensions):
            self._loaded += self.guarded(name, lambda: [load(name, memory)], [])  # noqa: B023 (called at once)

    def collect(self, ask: Callable[[Extension], Iterable[T] | None]) -> list[T]:
        def asked(one: Extension) -> list[T]:
            nothing: list[T] = []
            return self.guarded(one.name, lambda: list(ask(one) or ()), nothing)

        return [item for one in self._loaded for item in asked(one)]

    def named(self, name: str) -> Extension:
        """Unguarded, for a call whose refusal the person should see."""
        if found := next((one for one in self._loaded if one.name == name), None):
            return found
        raise Refused(f"the extension {name[:80]} is off. Add it to `extensions` in the settings")

    def shelves(self) -> list[Shelf]:
        return self.collect(lambda one: [_GuardedShelf(self, one.name, shelf) for shelf in one.shelves()])

    def signals(self, query: str, wait: bool) -> list[Signal]:
        return self.collect(lambda one: [self._guarded_signal(one.name, signal) for signal in one.signals(query, wait)])

    def _guarded_signal(self, name: str, signal: Signal) -> Signal:
        def worth(passages: Sequence[Passage]) -> Sequence[float]:
            def asked() -> list[float]:
                return [worth for worth, _ in zip(signal.worth(passages), passages, strict=True)]

            return self.guarded(name, asked, [0.0] * len(passages))

        return Signal(lambda count: self.guarded(name, lambda: signal.propose(count), ()), worth, signal.enough)

    def remove_strays(self) -> None:
        """An extension that is off or broken cannot clear forgotten text out of what it kept."""
        working = {one.name for one in self._loaded} - self._failures.keys()
        for folder in self._kept.glob("*"):
            if folder.name not in working:
                files.remove_folder(folder)

    def problems(self) -> list[str]:
        return [f"the extension {name} is skipped: {cause}" for name, cause in self._failures.items()]

    def problem(self, name: str) -> str:
        return self._failures.get(name, "")

    def guarded(self, name: str, attempt: Callable[[], T], otherwise: T) -> T:
        try:
            return attempt()
        except Exception as error:
            self.report(name, error)
            return otherwise

    def report(self, name: str, error: Exception) -> None:
        self._failures[name] = str(error) if isinstance(error, AgentSiError) else f"{type(error).__name__}: {error}"


def load(name: str, memory: "Memory") -> Extension:
    from importlib.util import find_spec

    kind = _class_named(name, memory.folders.cache / "entry-points" / digest(sys.prefix, name))
    if missing := [module for module in kind.requires if not find_spec(module)]:
        package = "agent-si" if name in BUILT_IN else kind.__module__.partition(".")[0]
        raise StorageError(f"the extension {name} needs {', '.join(missing)}. Run `pip install '{package}[{name}]'`")
    return kind(name, memory)


def _class_named(name: str, note: Path) -> type[Extension]:
    """Listing the entry points takes as long as a whole hook, so `note` keeps the answer for as long as it works."""
    with suppress(OSError, ValueError, ImportError, AttributeError):
        module, attribute = note.read_text(encoding="utf-8").split(":")
        noted: type[Extension] = getattr(importlib.import_module(module), attribute)
        return noted
    from importlib.metadata import entry_points

    for point in entry_points(group=GROUP, name=name):
        kind: type[Extension] = point.load()
        with suppress(StorageError):
            files.replace(note, f"{point.module}:{point.attr}".encode(), durable=False)
        return kind
    raise Refused(f"no extension named {name} is installed. Install it, or take it out of `extensions` in the settings")


class _GuardedShelf:
    def __init__(self, extensions: Extensions, name: str, shelf: Shelf) -> None:
        self.side, self._shelf, self._name, self._guarded = shelf.side, shelf, name, extensions.guarded
        self._extensions = extensions

    def version(self, thorough: bool) -> str:
        return self._guarded(self._name, lambda: self._shelf.version(thorough), "broken")

    def documents(self) -> Collection[str]:
        return self._guarded(self._name, lambda: self._shelf.documents(), ())

    def entries(self, document: str) -> Sequence[Entry]:
        return self._guarded(self._name, lambda: self._shelf.entries(document), ())

    def hit(self, match: Match, here: Project, recalling: bool) -> Hit | None:
        return self._guarded(self._name, lambda: self._shelf.hit(match, here, recalling), None)

    def get(self, id: str, offset: int, here: Project) -> dict[str, Any] | None:
        try:
            return self._shelf.get(id, offset, here)
        except AgentSiError:
            raise
        except Exception as error:
            self._extensions.report(self._name, error)
            return None
