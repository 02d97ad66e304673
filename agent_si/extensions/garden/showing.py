"""Statements and pairs as people and models see them: in the words that were written, never as stems."""

import re

from agent_si.cell import Answer
from agent_si.extensions.garden.differences import NOT
from agent_si.extensions.garden.evidence import Statement
from agent_si.extensions.garden.pairs import Pair
from agent_si.extensions.garden.values import CHOICE_OF, Values
from agent_si.extensions.garden.words import HAN, as_written
from agent_si.text import normalise

TOPIC_WORDS = 6


def statement(said: Statement) -> Answer:
    place, marks = said.place, said.sentence.marks
    return {
        "quote": said.quote,
        "at": place.at,
        "id": place.id,
        "offset": place.offset,
        "happened": said.happened or None,
        "firmness": "tentative" if "hedge" in marks else "firm" if "firm" in marks else "plain",
        **({"project": place.project} if place.project else {}),
    }


def candidate(pair: Pair, score: float) -> Answer:
    earlier, later, found = pair
    return {
        "id": pair.id,
        "class": found.kind,
        "what": found.what,
        "topic": _topic(pair),
        "score": round(score, 2),
        "earlier": statement(earlier) | {"position": _position(found.before, earlier.quote)},
        "later": statement(later) | {"position": _position(found.after, later.quote)},
    }


def _topic(pair: Pair) -> str:
    topic, quotes = pair.difference.topic, (pair.earlier.quote, pair.later.quote)
    if topic[0].startswith(CHOICE_OF):
        names = topic[0].removeprefix(CHOICE_OF).split()
        english = [name for name in names if name.isascii()]
        chinese = [name for name in names if name not in english]
        return " ".join(chinese if chinese and re.search(f"[{HAN}]", quotes[1]) else english)
    return " ".join(max((_words(topic, quote) for quote in quotes), key=len)[:TOPIC_WORDS])


def _position(held: list[str], quote: str) -> str:
    denied = held[:1] == [NOT]
    return " ".join([NOT] * denied + _words(held[denied:], quote))


def _words(stems_and_values: list[str], quote: str) -> list[str]:
    written = Values(normalise(quote)).written
    words = as_written([one for one in stems_and_values if not one[0].isdigit()], quote)
    values = [written[one] for one in stems_and_values if one in written]
    return words + [value for value in values if value not in normalise(" ".join(words))]
