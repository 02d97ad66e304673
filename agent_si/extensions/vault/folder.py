"""Which files are notes, and noticing that they changed without looking at them all."""

import heapq
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import orjson

from agent_si import files
from agent_si.errors import StorageError
from agent_si.text import digest

SOURCES = "sources"
GLANCED = 120
"""So many of the latest notes, and a sixth as many folders, are checked before each prompt."""
MAX_NOTE = 5_000_000


class Listing(NamedTuple):
    version: str
    notes: dict[str, str]
    """Each note's path, with a mark that differs once it has been touched."""
    folders: dict[str, str]


def mark(path: str | Path) -> str:
    """With the inode's own time, which moves even when an editor or a sync puts the old modification time back."""
    try:
        found = os.lstat(path)
    except OSError:
        return ""
    return f"{max(found.st_mtime_ns, found.st_ctime_ns)}-{found.st_size}"


def listing(root: Path) -> Listing:
    """Every search waits for this, so it does little more than one stat for each note."""
    notes, folders, waiting = dict[str, str](), {"": mark(root)}, [""]
    for prefix in waiting:
        with suppress(OSError), os.scandir(f"{root}/{prefix}") as entries:
            for entry in entries:
                name = entry.name
                if name[0] == "." or "\\" in name or not (name.isascii() or _storable(name)):
                    continue
                if entry.is_file(follow_symlinks=False):
                    if name[-3:].lower() == ".md":
                        notes[prefix + name] = mark(entry.path)
                elif entry.is_dir(follow_symlinks=False) and name != "node_modules":
                    is_evidence = not prefix and name.lower() == SOURCES and _same(entry.path, f"{root}/{SOURCES}")
                    if not is_evidence:
                        folders[prefix + name] = mark(entry.path)
                        waiting.append(f"{prefix}{name}/")
    return Listing(digest(str(root), orjson.dumps(notes, option=orjson.OPT_SORT_KEYS).decode()), notes, folders)


def _storable(name: str) -> bool:
    return name.encode(errors="ignore") == os.fsencode(name)


def _same(one: str, other: str) -> bool:
    """`Sources` is a folder of notes, except where the file system ignores case."""
    return os.path.exists(other) and os.path.samefile(one, other)


def look(root: Path, memo: Path, thorough: bool) -> Listing:
    """Unless `thorough`, it has only the latest notes. Those are kept in `memo`, so a short-lived hook has them too."""
    known = _read(memo)
    marks = (*known.notes.items(), *known.folders.items()) if known else ()
    if known and not thorough and all(mark(f"{root}/{path}") == old for path, old in marks):
        return known
    whole = listing(root)
    folders = _newest(whole.folders, GLANCED // 6) | {"": whole.folders[""]}
    notes = known.notes if known and known.version == whole.version else _newest(whole.notes, GLANCED)
    if (latest := Listing(whole.version, notes, folders)) != known:
        with suppress(StorageError):
            files.replace(memo, orjson.dumps(tuple(latest)), durable=False)
    return whole if thorough else latest


def _newest(marks: dict[str, str], count: int) -> dict[str, str]:
    return dict(heapq.nlargest(count, marks.items(), key=lambda item: item[1]))


def _read(memo: Path) -> Listing | None:
    try:
        return Listing(*orjson.loads(memo.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
