"""Which project a folder belongs to. Git's files are read directly, because a hook has no time to start git."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from agent_si.text import well_formed


class Project(NamedTuple):
    name: str
    """The repository's remote, else its folder."""
    folder: str
    """The main checkout, or the folder itself outside git."""

    @property
    def names(self) -> tuple[str, ...]:
        """With the folder, so that what was stored before the repository had a remote stays in view."""
        return tuple(dict.fromkeys(self))


def project_of(folder: str | Path, remote: str = "") -> Project:
    """`remote` is what a transcript recorded. It names the project when the folder is gone."""
    if not os.path.isabs(folder) or "\0" in str(folder):  # from another kind of machine, or not recorded
        return Project(remote_name(remote) or str(folder) or "unknown", str(folder))
    start = Path(os.path.realpath(folder))
    if remote and not os.path.isdir(start):
        return Project(remote_name(remote), well_formed(str(start)))
    for place in (start, *start.parents):
        if git := _git_folder(place):
            if place != start and place == Path(os.path.realpath(Path.home())):
                break  # a dotfiles repository does not make every folder one project
            root = well_formed(str(git.parent if git.name == ".git" else git))
            return Project(remote_name(_remote(git)) or root, root)
    return Project(well_formed(str(start)), well_formed(str(start)))


def remote_name(url: str) -> str:
    """The same for the https and ssh forms of one remote, and without credentials: github.com/owner/shop."""
    address = re.fullmatch(r"[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/([^?#]*).*|(?:.*@)?([^/:]{2,}):(?!//)(.*)", url)
    if address:
        host, path = address[1] or address[3], address[2] or address[4] or ""
        url = f"{host}/{path.strip('/')}".lower()
    return url.removeprefix("file://").rstrip("/").removesuffix("/.git").removesuffix(".git")


class Exclusions:
    """The setting exclude_projects. A folder covers all below it, and the clones of its repository."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._names: set[str] = set()
        self._folders: list[Path] = []
        for entry in entries:
            path = Path(os.path.expanduser(entry))
            if path.is_absolute():
                self._folders += [path, Path(os.path.realpath(path))]
                self._names.update(project_of(path).names if _git_folder(path) else ())
            else:
                self._names.add(remote_name(entry).lower())

    def cover_folder(self, folder: str) -> bool:
        return bool(folder and (self._names or self._folders)) and self.cover(*project_of(folder))

    def cover(self, project: str, folder: str) -> bool:
        if not project or not (self._names or self._folders):
            return False
        if self._names & {project, project.lower(), Path(project).name.lower(), Path(folder).name.lower()}:
            return True
        return any(Path(place).is_relative_to(top) for top in self._folders for place in (project, folder))


def _git_folder(place: Path) -> Path | None:
    """The directory that all worktrees of the repository at `place` share."""
    if not os.path.lexists(f"{place}{os.sep}.git"):
        return None
    git = place / ".git"
    if pointer := _read(git):
        git = place / pointer.removeprefix("gitdir:").strip()
        return Path(os.path.realpath(git / _read(git / "commondir").strip()))
    return git if os.path.exists(git / "HEAD") else None


def _remote(git: Path) -> str:
    urls = dict(re.findall(r'(?m)^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]*)', _read(git / "config")))
    url: str = urls.get("origin", next(iter(urls.values()), "")).strip()
    return os.path.realpath(git.parent / url) if url.startswith(".") else url


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
