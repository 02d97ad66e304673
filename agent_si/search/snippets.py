"""Choosing and marking the stretch of a text that matched."""

import re

from agent_si.search.terms import terms


def matching_spans(text: str, query: str) -> list[tuple[int, int]]:
    wanted = set(terms(query))
    return [word.span() for word in re.finditer(r"\w+", text) if wanted.intersection(terms(word[0]))]
