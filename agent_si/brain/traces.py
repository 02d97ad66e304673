"""Recognising the text of rows that are being forgotten in other text."""

import re

from agent_si.brain import quotes
from agent_si.brain.rows import Claim, Note
from agent_si.text import normalise


class Traces:
    """What gives away the text of some rows. Every method takes normalised text."""

    def __init__(self, rows: list[Claim | Note]) -> None:
        wordings = {row.quote for row in rows} | {r.description if isinstance(r, Claim) else r.fact for r in rows}
        self._runs = {normalise(text) for text in wordings if quotes.count_words(text) >= quotes.MIN_WORDS}
        self._values = {normalise(row.value) for row in rows if isinstance(row, Claim)}
        words = {word for row in rows for word in re.findall(r"\w(?:[\w.-]*\w)?", normalise(row.quote))}
        self._telling = {w for w in words if len(w) >= (4 if re.search(r"\d", w) else 10)} | self._values

    def repeated_in(self, text: str, loosely: bool = False) -> bool:
        """`loosely` is for a reply to the quoted message, or a torn row, where a long word or a number is enough."""
        words = self._telling if loosely else ()
        return any(run in text for run in self._runs) or any(w in text and quotes.holds(text, w) for w in words)

    def values_in(self, text: str) -> list[str]:
        return [value for value in self._values if value in text and quotes.holds(text, value)]
