"""Which files are notes, and noticing that they changed without looking at them all."""

import heapq
import os
from collections.abc import Iterator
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
        found = os.stat(path, follow_symlinks=False)
    except OSError:
        return ""
    return f"{max(found.st_mtime_ns, found.st_ctime_ns)}-{found.st_size}"


def listing(root: Path) -> Listing:
    notes, folders = dict[str, str](), {"": mark(root)}
    for path, entry in _walk(str(root), ""):
        (folders if entry.is_dir() else notes)[path] = mark(entry.path)
    return Listing(digest(str(root), orjson.dumps(notes, option=orjson.OPT_SORT_KEYS).decode()), notes, folders)


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        name = entry.name
        if name.startswith(".") or name == "node_modules" or "\\" in name or not _storable(name):
            continue
        if entry.is_dir(follow_symlinks=False):
            if prefix or name.lower() != SOURCES or not _same(entry.path, os.path.join(folder, SOURCES)):
                yield prefix + name, entry
                yield from _walk(entry.path, f"{prefix}{name}/")
        elif name.lower().endswith(".md") and entry.is_file(follow_symlinks=False):
            yield prefix + name, entry


def _storable(name: str) -> bool:
    return name.isascii() or name.encode(errors="ignore") == os.fsencode(name)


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
    if (latest := Listing(whole.version, _newest(whole.notes, GLANCED), folders)) != known:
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
