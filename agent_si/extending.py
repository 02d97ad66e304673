"""The extension interface. The built-in extensions use exactly this; see docs/extensions.md."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from agent_si.errors import AgentSiError, Refused
from agent_si.projects import Project
from agent_si.search.model import Entry, Match
from agent_si.search.shelf import Hit, Shelf

if TYPE_CHECKING:
    import click

    from agent_si.brain.forgotten import Forgotten
    from agent_si.cell import Cell
    from agent_si.memory import Memory
    from agent_si.tools import Tool

GROUP = "agent_si.extensions"
T = TypeVar("T")


class Extension:
    """Subclass it and override what you need. It is made before every prompt, so import heavy things in the methods."""

    def __init__(self, name: str, memory: "Memory") -> None:
        self.name, self.memory = name, memory
        self.settings: dict[str, Any] = memory.tables.get(name, {})
        """Its table in config.toml."""
        self.data = memory.folders.data / "extensions" / name
        """For what cannot be derived. `forget` must clear forgotten text out of it."""

    @property
    def cache(self) -> Path:
        """For what can be derived. It is deleted with the index, and so whenever something is forgotten."""
        return self.memory.catalog.edition().folder / "extensions" / self.name

    def shelves(self) -> Iterable[Shelf]:
        """Documents for search, get and recall."""
        return ()

    def tools(self) -> Iterable["Tool"]:
        return ()

    def commands(self) -> Iterable["click.Command"]:
        return ()

    def status(self, cell: "Cell") -> Iterable[str]:
        """Lines for `agent-si status`."""
        return ()

    def forget(self, forgotten: "Forgotten") -> None:
        """Called after each forgetting, and again whenever the index is rebuilt."""


class Extensions:
    """Those that the settings name. A broken one is reported and skipped."""

    def __init__(self, memory: "Memory") -> None:
        self._failures: dict[str, str] = {}
        self._loaded: list[Extension] = []
        for name in dict.fromkeys(memory.settings.extensions):
            self._loaded += self._guarded(name, lambda: [load(name, memory)], [])  # noqa: B023 (called at once)

    def collect(self, ask: Callable[[Extension], Iterable[T] | None]) -> list[T]:
        def asked(one: Extension) -> list[T]:
            nothing: list[T] = []
            return self._guarded(one.name, lambda: list(ask(one) or ()), nothing)

        return [item for one in self._loaded for item in asked(one)]

    def shelves(self) -> list[Shelf]:
        return self.collect(lambda one: [_GuardedShelf(self, one.name, shelf) for shelf in one.shelves()])

    def problems(self) -> list[str]:
        return [f"the extension {name} is skipped: {cause}" for name, cause in self._failures.items()]

    def _guarded(self, name: str, attempt: Callable[[], T], otherwise: T) -> T:
        try:
            return attempt()
        except Exception as error:
            self._failures[name] = str(error) if isinstance(error, AgentSiError) else f"{type(error).__name__}: {error}"
            return otherwise


def load(name: str, memory: "Memory") -> Extension:
    from importlib.metadata import entry_points

    for point in entry_points(group=GROUP, name=name):
        extension: Extension = point.load()(name, memory)
        return extension
    raise Refused(f"no extension named {name} is installed. Install it, or take it out of `extensions` in the settings")


class _GuardedShelf:
    def __init__(self, extensions: Extensions, name: str, shelf: Shelf) -> None:
        self.side, self._shelf, self._name, self._guarded = shelf.side, shelf, name, extensions._guarded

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
        except Refused:
            raise
        except Exception:
            return None
