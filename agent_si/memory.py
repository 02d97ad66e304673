"""The parts that a Cell works with, put together from the settings."""

from pathlib import Path
from typing import Any

from agent_si import files, settings
from agent_si.brain.shelf import Truth
from agent_si.brain.store import Brain, check_format
from agent_si.folders import Folders
from agent_si.history import sessions
from agent_si.history.catalog import Catalog
from agent_si.loading import Extensions
from agent_si.projects import Exclusions
from harness_readers.folders import default_roots


class Memory:
    def __init__(self, folders: Folders, overrides: dict[str, Any]) -> None:
        self.folders, self._stamp = folders, files.stamp(folders.config)
        self.settings, self.tables = settings.load(folders, overrides)
        chosen = self.settings
        folder = settings.path_in(folders, chosen.brain_dir) if chosen.brain_dir else folders.data / "brain"
        check_format(folder)
        named = [settings.path_in(folders, root) for root in chosen.session_roots]
        self.transcript_roots: list[Path] = list(dict.fromkeys([*default_roots(), *named]))
        """Where a live conversation may be. The gate looks there even when history is off."""
        self.brain = Brain(folder, Exclusions(chosen.exclude_projects))
        roots = (named or default_roots()) if chosen.index_sessions else []
        self.catalog = Catalog(folders.cache, self.brain, roots, chosen.exclude_projects, chosen.extensions)
        self.brain.grounded = lambda note: all(
            sessions.still_holds(self.catalog.copies, *ground, self.brain.exclusions) for ground in note.grounds
        )
        self.catalog.shelves.append(Truth(self.brain))
        self.extensions = Extensions(self)
        self.catalog.shelves += self.extensions.shelves()
        self.catalog.outdated = self.outdated
        self.catalog.on_purge = self.extensions.forget
        self.catalog.on_indexed = lambda: self.extensions.collect(lambda one: one.indexed())

    def outdated(self) -> bool:
        return files.stamp(self.folders.config) != self._stamp
