"""The quote check: are these really consecutive, whole words of that text, and in which sentence?"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from agent_si.text import UNSPACED, clip, normalise, one_line

MIN_WORDS = 5
MAX_SENTENCE = 1200
"""A run-on sentence or an unmarked paste is shown as this much around the quote."""

_UNSPACED = f"[{UNSPACED}]"
_STOP = r"""(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<!\bapprox)(?<!\bdr)(?<!\bmr)(?<!\bms)(?<!\bmrs)(?<!\.)"""
_BREAK = rf"""(?im){_STOP}(?<!^\d)(?<!^\d\d)[.!?]["'”’)\]]*\s+|[。！？]+[」』”）]*\s*|\n\s*"""
_LIST_ITEM = r"(?:[-*+•]|\d+[.)])\s"


class Found(NamedTuple):
    touched: str
    """The sentences that the quote touches, where a line's end ends a sentence. A value must be in here."""
    sentence: str
    """For readers: wider, as a line may be only wrapped, and a list item depends on the line that leads in."""


def count_words(text: str) -> int:
    """Words are what spaces separate. In scripts without spaces, two characters count as one."""
    text = normalise(text)
    spaced = sum(any(map(str.isalnum, word)) for word in re.sub(_UNSPACED, " ", text).split())
    return spaced + sum(map(str.isalnum, re.findall(_UNSPACED, text))) // 2


def holds(text: str, words: str) -> bool:
    """Whether `words` occur in `text` as whole words."""
    return next(_occurrences(normalise(text), normalise(words)), None) is not None


def replaced(text: str, words: str, mark: str) -> str:
    """With `mark` wherever `words` stand as whole words. Both are normalised."""
    pieces, position = [], 0
    for start in _occurrences(text, words):
        pieces.append(text[position:start])
        position = start + len(words)
    return mark.join([*pieces, text[position:]])


def locate(quote: str, text: str) -> Iterator[Found]:
    """Each sentence of `text` in which `quote` stands."""
    if not holds(text, quote):
        return
    cuts = [0, *(found.end() for found in re.finditer(_BREAK, text)), len(text)]
    pieces = [text[start:end] for start, end in pairwise(cuts) if text[start:end].strip()]
    plain = [normalise(piece) + " " * piece[-1].isspace() for piece in pieces]
    needle, ends, first, done = normalise(quote), list(accumulate(map(len, plain))), 0, None
    for start in _occurrences("".join(plain), needle):
        while ends[first] <= start:
            first += 1
        last = first
        while ends[last] < start + len(needle):
            last += 1
        if done != (done := (first, last)):
            yield Found("".join(pieces[first : last + 1]), _around(needle, _widened(pieces, first, last)))


def nearest(quote: str, texts: Iterable[str]) -> str:
    """The real words most like a quote that failed, if any are close."""
    from rapidfuzz import fuzz

    best, words = 75.0, ""
    for text in (one_line(text[:20_000]) for text in texts):
        near = fuzz.partial_ratio_alignment(one_line(quote).lower(), text.lower(), score_cutoff=best)
        if near and count_words(text) >= MIN_WORDS:
            end = text.find(" ", near.dest_end - 1)
            best, words = near.score, text[text.rfind(" ", 0, near.dest_start + 1) + 1 : end if end > 0 else None]
    return clip(words, 600)


def _occurrences(text: str, needle: str) -> Iterator[int]:
    start = text.find(needle) if needle else -1
    while start >= 0:
        if not _inside_word(text, start) and not _inside_word(text, start + len(needle)):
            yield start
        start = text.find(needle, start + 1)


def _inside_word(text: str, cut: int) -> bool:
    """Whether a cut here splits a word, counting don't, us-east-1, 3.11, 1,000, 10:30, C++ and -5 as one each."""
    before, after = text[max(cut - 2, 0) : cut].rjust(2), text[cut : cut + 4].ljust(4)
    shape = "".join(map(_class_of, before + after))
    if after[:2] == "'s" and shape[4] not in "a0":
        return False
    return bool(
        re.match(r".[a0][a0]|[a0][-.'][a0]|.[a0][-.'][a0]|0,0|.0,000|.0:00[^0]|.a[+][+]|.a#[^a0]|a[+][+]| [-.]0", shape)
    )


def _class_of(character: str) -> str:
    if character.isdigit():
        return "0"
    if character.isalpha() or character == "_" or unicodedata.category(character).startswith("M"):
        return " " if not character.isascii() and re.match(_UNSPACED, character) else "a"
    return character


def _widened(pieces: list[str], first: int, last: int) -> str:
    def runs_on(number: int) -> bool:
        piece = pieces[number]
        ended = re.search(r"""[.!?。！？]["'”’)\]」』）]*\s*$|\n\s*\n""", piece[-40:])
        # "Never after 5 p.m. deploy it" is one sentence, and showing too much is the safe mistake.
        abbreviated = re.search(r"(?:\.\w|\b[A-Z]\w{0,3})\. $", piece[-8:]) and pieces[number + 1][0].islower()
        return (not ended or bool(abbreviated)) and not re.match(_LIST_ITEM, pieces[number + 1])

    floor, ceiling = max(first - 20, 0), min(last + 20, len(pieces) - 1)
    while first > floor and runs_on(first - 1):
        first -= 1
    while last < ceiling and runs_on(last):
        last += 1
    lead = first - 1
    while lead > floor and re.match(_LIST_ITEM, pieces[lead]) and re.match(_LIST_ITEM, pieces[first]):
        lead -= 1
    leads = lead >= 0 and (re.match(_LIST_ITEM, pieces[first]) or pieces[lead].rstrip().endswith((":", "：")))
    lead_in = pieces[lead] if leads else ""
    return one_line(lead_in + ("… " if lead_in and lead < first - 1 else "") + "".join(pieces[first : last + 1]))


def _around(needle: str, sentence: str) -> str:
    if len(sentence) <= MAX_SENTENCE:
        return sentence
    # Normalising can change lengths, so walk to the quote by words.
    skipped = normalise(sentence).partition(needle)[0]
    position = len(" ".join(sentence.split(" ")[: skipped.count(" ")])) + len(skipped.rpartition(" ")[2])
    start = max(position - (MAX_SENTENCE - len(needle)) * 2 // 3, 0)
    return ("…" if start else "") + clip(sentence[start:], MAX_SENTENCE)
