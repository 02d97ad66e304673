"""How an entry is laid out in the index: one document for each of its passages."""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import cast

import orjson
import tantivy

from agent_si.search.model import Entry
from agent_si.search.passages import passages
from agent_si.search.terms import analyzer, spelled_out, symbols
from agent_si.text import well_formed

TURN_BITS = 24
SPOKEN = 1 << TURN_BITS
"""A place is a number: the group's hash, then this bit, then the turn. Neighbouring turns have neighbouring places.
Tool rows lack the bit and are counted apart, so that they do not come between a question and its answer."""

ENDING = 200
"""A question mark among this many last characters is still waiting for its answer."""

STANDING = {"tool": 0.6, "subagent": 0.8, "pasted": 0.8}
"""The dialogue holds the decisions and their reasons. What goes on around it is mostly working material."""
OWN_WORDS = 1.4
"""A query that says "I" or "my" is about what the person said."""
WITHDRAWN = 0.7
"""The person took it back by a rewind."""


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="words")
    builder.add_text_field("symbols", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("tags", tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("place", indexed=True, fast=True)
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("time", fast=True)
    builder.add_integer_field("shape", fast=True)
    builder.add_float_field("standing", fast=True)
    builder.add_float_field("personal_standing", fast=True)
    builder.add_bytes_field("entry", stored=True)
    return builder.build()


def open_for_writing(folder: Path | None) -> tantivy.Index:
    """The index in `folder`, made if need be, or a new one in memory."""
    index = tantivy.Index(schema(), str(folder) if folder else None)
    index.config_reader("manual")
    index.register_tokenizer("words", analyzer())
    return index


def documents(entry: Entry, place: int) -> Iterator[tantivy.Document]:
    side, group, number, id, whole, at, project, author, kind, harness, offset, headless, withdrawn = entry
    tags = _tags(group, side, project, harness, at[:10], kind, withdrawn)
    weight, personal_weight = _weights(author, withdrawn)
    identity, time, shape = hashed(id), moment(at), len(whole) << 1 | ("?" in whole[-ENDING:])
    for part, text in enumerate(passages(whole if whole.isascii() else well_formed(whole))):
        document, spelled = tantivy.Document(), spelled_out(text)
        document.add_text("words", spelled)
        document.add_text("symbols", symbols(spelled))
        document.add_text("tags", tags)
        document.add_integer("place", place)
        document.add_integer("id", identity)
        document.add_integer("time", time)
        document.add_integer("shape", shape)
        document.add_float("standing", weight)
        document.add_float("personal_standing", personal_weight)
        row = part, side, group, number, id, text, at, project, author, kind, harness, offset, headless, withdrawn
        document.add_bytes("entry", orjson.dumps(row))
        yield document


def stored(document: tantivy.Document) -> tuple[Entry, int]:
    """The entry, with the passage as its text, and which of its passages that is."""
    part, *fields = orjson.loads(document["entry"][0])
    return Entry(*fields), part


def unpack_shape(shape: int) -> tuple[int, bool]:
    """The length of the whole entry, and whether it ends by asking something."""
    return shape >> 1, bool(shape & 1)


def numbers(searcher: tantivy.Searcher, field: str, addresses: list[tantivy.DocAddress]) -> list[int]:
    return cast(list[int], searcher.fast_field_values(field, addresses))


def standing(author: str, withdrawn: bool, personal: bool) -> float:
    """What a score is multiplied by for who wrote it. `personal` is for a query that says "I" or "my"."""
    by_author = OWN_WORDS if personal and author == "person" else STANDING.get(author, 1.0)
    return by_author * WITHDRAWN if withdrawn else by_author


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


def tag(kind: str, name: str) -> str:
    """One word, whatever the name holds."""
    return f"{kind}:{name.encode(errors='replace').hex()}"


def tag_name(tag: str) -> str:
    return bytes.fromhex(tag.partition(":")[2]).decode()


@cache
def _weights(author: str, withdrawn: bool) -> list[float]:
    """tantivy multiplies a score by log2(2 + field). These make that proportional to the standing."""
    return [math.pow(4, standing(author, withdrawn, personal)) - 2 for personal in (False, True)]


@lru_cache(maxsize=16)
def _tags(group: str, side: str, project: str, harness: str, day: str, kind: str, withdrawn: bool) -> str:
    tags = [tag("group", group), tag("side", side), tag("project", project), tag("harness", harness), f"day:{day}"]
    if side != "history":
        tags.append(tag("is", "curated"))
    if kind == "call":
        tags.append(tag("is", "call"))
    if withdrawn:
        tags.append(tag("is", "withdrawn"))
    return " ".join(tags)
