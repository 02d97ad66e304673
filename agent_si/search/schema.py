"""How an entry is laid out in the index: one document for each of its passages."""

from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from pathlib import Path

import orjson
import tantivy

from agent_si.search.model import Entry
from agent_si.search.passages import passages
from agent_si.search.terms import analyzer, spelled_out
from agent_si.text import well_formed

TURN_BITS = 24
SPOKEN = 1 << TURN_BITS
"""A place is a number: the group's hash, then this bit, then the turn. Neighbouring turns have neighbouring places.
Tool rows lack the bit and are counted apart, so that they do not come between a question and its answer."""

ENDING = 200
"""A question mark among this many last characters is still waiting for its answer."""

STANDING = {"tool": 0.6, "subagent": 0.8, "pasted": 0.8}
"""The dialogue holds the decisions and their reasons. What goes on around it is mostly working material."""
WITHDRAWN = 0.7
"""The person took it back by a rewind."""


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="words")
    builder.add_text_field("symbols", tokenizer_name="symbols", index_option="basic")
    builder.add_text_field("tags", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("place", indexed=True, fast=True)
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("time", fast=True)
    builder.add_integer_field("shape", fast=True)
    builder.add_float_field("standing", fast=True)
    builder.add_bytes_field("entry", stored=True)
    return builder.build()


@cache
def symbol_analyzer() -> tantivy.TextAnalyzer:
    """Finds the runs of punctuation and signs, which the word analyzer drops."""
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex(r"[\p{P}\p{S}]+")).build()


def open_for_writing(folder: Path | None) -> tantivy.Index:
    """The index in `folder`, made if need be, or a new one in memory."""
    index = tantivy.Index(schema(), str(folder) if folder else None)
    index.config_reader("manual")
    index.register_tokenizer("words", analyzer())
    index.register_tokenizer("symbols", symbol_analyzer())
    return index


def documents(entry: Entry, place: int) -> Iterator[tantivy.Document]:
    tags, identity, time = _tags(entry), hashed(entry.id), moment(entry.at)
    # tantivy multiplies a score by log2(2 + field), so this makes it twice the standing.
    weight = 4 ** standing(entry) - 2
    shape = len(entry.text) << 1 | ("?" in entry.text[-ENDING:])
    for part, text in enumerate(passages(entry.text if entry.text.isascii() else well_formed(entry.text))):
        document, spelled = tantivy.Document(), spelled_out(text)
        document.add_text("words", spelled)
        document.add_text("symbols", spelled)
        for tag in tags:
            document.add_text("tags", tag)
        document.add_integer("place", place)
        document.add_integer("id", identity)
        document.add_integer("time", time)
        document.add_integer("shape", shape)
        document.add_float("standing", weight)
        document.add_bytes("entry", orjson.dumps((part, *entry[:4], text, *entry[5:])))
        yield document


def stored(document: tantivy.Document) -> tuple[Entry, int]:
    """The entry, with the passage as its text, and which of its passages that is."""
    part, *fields = orjson.loads(document["entry"][0])
    return Entry(*fields), part


def unpack_shape(shape: int) -> tuple[int, bool]:
    """The length of the whole entry, and whether it ends by asking something."""
    return shape >> 1, bool(shape & 1)


def standing(entry: Entry) -> float:
    return STANDING.get(entry.author, 1.0) * (WITHDRAWN if entry.withdrawn else 1.0)


def first_place(group: str) -> int:
    return hashed(group) >> (TURN_BITS + 1) << (TURN_BITS + 1)


def group_of(place: int) -> int:
    return place >> (TURN_BITS + 1)


def moment(at: str) -> int:
    """A number that sorts as the time does: its digits, to the second."""
    digits = at[:4] + at[5:7] + at[8:10] + at[11:13] + at[14:16] + at[17:19]
    return int(digits.ljust(14, "0")) if digits.isdecimal() else 0


def hashed(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=8).digest()) >> 1


def _tags(entry: Entry) -> list[str]:
    tags = [
        f"group:{entry.group}",
        f"side:{entry.side}",
        f"project:{entry.project}",
        f"harness:{entry.harness}",
        f"day:{entry.at[:10]}",
    ]
    if entry.side != "history":
        tags.append("curated")
    if entry.author == "person":
        tags.append("person")
    if entry.kind == "call":
        tags.append("kind:call")
    if entry.withdrawn:
        tags.append("withdrawn")
    return tags
