"""Taking rows out of an index, each with its annotations and with what it needs to read the same elsewhere."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from markdown_it.common.utils import normalizeReference

from agent_si.extensions.audit.page import Page


class Row(NamedTuple):
    lines: range
    heading: range
    header: range
    """Of its table."""


def movable(page: Page, wikilinks: bool, staying: Collection[str]) -> list[Row]:
    """In the order in which they leave: the last first, and those without a link only after those with one."""
    links = list(page.links(wikilinks))
    linked, pinned = {link.line for link in links}, {link.line for link in links if link.target in staying}
    rows = (row for row in _rows(page, linked) if pinned.isdisjoint(row.lines))
    return sorted(rows, key=lambda row: (linked.isdisjoint(row.lines), -row.lines.start))


def _rows(page: Page, linked: set[int]) -> Iterator[Row]:
    heading = header = none = range(0)
    for token in page.tokens:
        start, end = token.map or (0, 0)
        while end > start and not page.lines[end - 1].strip():
            end -= 1
        lines, kind = range(start, end), (token.type, token.level)
        if kind == ("heading_open", 0):
            heading = lines
        elif kind == ("table_open", 0):
            header = lines[:2]
        elif kind == ("tr_open", 2) and start not in header:
            yield Row(lines, heading, header)
        elif kind == ("list_item_open", 1):
            yield Row(lines, heading, none)
        elif kind == ("paragraph_open", 0):  # rows without bullets
            starts = [number for number in lines if number in linked and page.lines[number].startswith("[")]
            yield from (Row(range(a, b), heading, none) for a, b in zip(starts, [*starts[1:], end], strict=False))


def parted(page: Page, rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    """The lines that stay, and the lines for a sub-index. An empty string among those is a blank line."""
    gone = {number for row in rows for number in row.lines}
    moved: list[str] = []
    last = Row(range(0), range(0), range(0))
    for row in sorted(rows, key=lambda row: row.lines.start):
        if row.heading and row.heading != last.heading:
            moved += ["", *(page.lines[number] for number in row.heading)]
        if row.header != last.header or (row.lines.start != last.lines.stop and not row.header) or not moved:
            moved += ["", *(page.lines[number] for number in row.header)]
        moved += [page.lines[number] for number in row.lines]
        last = row

    defining = {number for lines in page.definitions.values() for number in lines}
    going, staying = _labels(page, gone), _labels(page, set(range(len(page.lines))) - gone - defining)
    for label, lines in page.definitions.items():
        if label in going:
            moved += ["", *(page.lines[number] for number in lines)]
            gone.update(() if label in staying else lines)
    gone |= _emptied(page, {row.heading for row in rows if row.heading}, gone)

    kept: list[str] = []
    for number, line in enumerate(page.lines):
        if number - 1 in gone and not line.strip() and kept and not kept[-1].strip():
            gone.add(number)
        elif number not in gone:
            kept.append(line)
    return kept, moved


def _labels(page: Page, numbers: set[int]) -> set[str]:
    text = "".join(page.lines[number] for number in sorted(numbers))
    return {normalizeReference(label) for label in re.findall(r"\[([^\[\]]+)\]", text)}


def _emptied(page: Page, headings: set[range], gone: set[int]) -> set[int]:
    """The lines of those headings that have nothing left under them. The title stays."""
    levels = {t.map[0]: t.tag for t in page.tokens if t.map and (t.type, t.level) == ("heading_open", 0)}
    left = [number for number in page.counted if number not in gone and page.lines[number].strip()]
    emptied: set[int] = set()
    for heading in headings:
        after = bisect_right(left, heading[-1])
        ends_section = after == len(left) or levels.get(left[after], "h9") <= levels[heading.start]
        if ends_section and heading.start != left[0]:
            emptied.update(heading)
    return emptied
