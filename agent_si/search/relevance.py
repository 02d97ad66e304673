"""Whether something is worth bringing up unasked. Ranking only says what is best, and the best may be useless."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise

from agent_si.search.english import ANNOUNCING, CHORE_WORDS, LIGHT_WORDS
from agent_si.search.forms import synonyms
from agent_si.search.literals import position
from agent_si.search.model import Entry
from agent_si.search.query import Question, Word
from agent_si.search.scoring import Scored
from agent_si.search.terms import stem_set, terms

FILLER = 0.3
"""What a light word or a chore counts for."""
WINDOW = 50
"""In words. A long passage holds many of a prompt's words by chance, but seldom close together."""
SHORT_PROMPT = 3.0
LONG_PROMPT_POWER = 0.6
"""A prompt that weighs more than this many unheard-of words is about several things, and no passage covers them all.
So the weight above it counts only in part."""
RANK = 0.26
"""The ranking's score adds what coverage cannot see: word order, the neighbours and the session."""
UNHEARD_OF = 1.3
"""Words that the history has never held are a sign of a new subject."""
SMALL_HISTORY = 100
LEAST_EXPERIENCE = 0.2
"""In a history of this many passages that sign counts half. In a tiny one, most words are unheard of."""
LARGE_HISTORY = 2000
CHANCE = 0.055
"""Past this many passages, some passage shares a few words with any prompt. So more is asked, the larger it grows."""
NAMED = 0.4
"""The passage holds an identifier that the prompt names."""
LONE_WORD = 0.7
"""The rarity, from 0 to 1, that one word needs to be evidence by itself."""
ANNOUNCEMENT = 200
"""In characters. A longer message has usually something to say, however it starts."""

KEY_SHARE = 0.5
KEY_GAP = 2
"""A sentence names a fact when it holds this share of its key's weight, in words at most this far apart."""
SENTENCE_SHARE = 0.4
"""It says the same as a fact that holds two of its words, and this share of their weight."""


def confidence(question: Question, scored: Scored, names: Iterable[str]) -> float:
    """About 1 when the passage deals with most of what the prompt says, and 0 when it shares only stray words."""
    shared = _closest_words(question, scored.stems)
    named = any(position(name, scored.entry.text) >= 0 for name in names)
    if not named and not _more_than_chance(question, shared):
        return 0
    whole = sum(map(_weight, question.words))
    short = SHORT_PROMPT * question.rarest
    covered = sum(map(_weight, shared)) / min(whole, short * math.pow(whole / short, LONG_PROMPT_POWER))
    unheard_of = sum(_weight(word) for word in question.words if not word.passages) / whole
    experience = max(LEAST_EXPERIENCE, question.passages / (question.passages + SMALL_HISTORY))
    chance = CHANCE * math.log(max(1, question.passages / LARGE_HISTORY))
    return covered + RANK * scored.score + NAMED * named - UNHEARD_OF * experience * unheard_of - chance


def identifiers(prompt: str) -> set[str]:
    """Names that only one thing has, such as load_user, loadUser, ECONNRESET and TS2345."""
    words = {word for word in re.findall(r"\w{5,}", prompt, re.ASCII) if not word.isalpha() or not word[1:].islower()}
    return {
        word
        for word in words
        if re.search(r"[a-zA-Z]_[a-zA-Z]|^[a-z]{3,}[A-Z]|[a-z][A-Z][a-z]+[A-Z]|^E[A-Z]{7}|^[A-Z]+\d{3}", word)
    }


def only_announces(entry: Entry) -> bool:
    """A remark between tool calls, such as "Now let me run the tests:", says what will happen and not what did."""
    return (
        entry.author in ("assistant", "subagent")
        and len(entry.text) < ANNOUNCEMENT
        and re.match(ANNOUNCING, entry.text, re.IGNORECASE) is not None
    )


def sentences(question: Question, prompt: str) -> list[list[Word]]:
    """The words of the whole prompt, and then those of each of its sentences, in order."""
    words = _by_form(question)
    parts = [prompt, *dict.fromkeys(re.split(r"[.!?;]\s|[\n。]", prompt))]
    return [list(dict.fromkeys(words[stem] for stem in terms(part) if stem in words)) for part in parts]


def aboutness(fact: Scored, prompt: list[list[Word]], rarity: Callable[[str], float]) -> float:
    """Above 0 when the prompt is about this fact or note, whose first line is its key or title."""
    held, light = _with_synonyms(fact.stems), stem_set(LIGHT_WORDS)
    key = {stem: rarity(stem) * (FILLER if stem in light else 1) for stem in terms(fact.entry.text.partition("\n")[0])}
    key_forms, key_weight = _with_synonyms(key), sum(key.values()) or 1
    best = 0.0
    for number, words in enumerate(prompt):
        shared = [word for word in words if word.stem in held]
        telling = sum(not word.light for word in shared)
        if not telling:
            continue
        said = _with_synonyms(word.stem for word in shared)
        key_share = sum(weight for stem, weight in key.items() if stem in said) / key_weight
        share = sum(map(_weight, shared)) / sum(map(_weight, words))
        says_the_same = telling >= 2 and share >= SENTENCE_SHARE
        asks_only_that = number == 0 and telling == sum(not word.light for word in words)
        names_it = number > 0 and key_share >= KEY_SHARE and _names(words, key_forms, whole_key=said.issuperset(key))
        if says_the_same or asks_only_that or names_it:
            best = max(best, key_share + share)
    return best


def _names(sentence: list[Word], key: set[str], whole_key: bool) -> bool:
    """Two words of a key name it when they stand together. Far apart they are chance, unless they are all of it."""
    places = [at for at, word in enumerate(sentence) if word.stem in key and (whole_key or not word.light)]
    return any(whole_key or next_at - at <= KEY_GAP for at, next_at in pairwise(places))


def _by_form(question: Question) -> dict[str, Word]:
    return {form: word for word in question.words for form in synonyms(word.stem)}


def _with_synonyms(stems: Iterable[str]) -> set[str]:
    return {form for stem in stems for form in synonyms(stem)}


def _closest_words(question: Question, text: list[str]) -> list[Word]:
    """The weightiest set of the prompt's words that stand within one window of `text`."""
    words = _by_form(question)
    found = [(at, words[stem]) for at, stem in enumerate(text) if stem in words]
    inside: Counter[Word] = Counter()
    best: list[Word] = []
    first, weight, most = 0, 0.0, 0.0
    for at, word in found:
        weight += 0 if inside[word] else _weight(word)
        inside[word] += 1
        while at - found[first][0] > WINDOW:
            leaving = found[first][1]
            inside[leaving] -= 1
            weight -= 0 if inside[leaving] else _weight(leaving)
            first += 1
        if weight > most:
            best, most = [word for word, count in inside.items() if count], weight
    return best


def _more_than_chance(question: Question, shared: list[Word]) -> bool:
    """One telling word is chance, unless the prompt says hardly anything else or all the rest is there too."""
    telling = [word for word in shared if not _is_filler(word)]
    if len(telling) != 1:
        return bool(telling)
    alone = sum(not _is_filler(word) for word in question.words) <= 2
    return (alone and telling[0].rarity >= LONE_WORD * question.rarest) or len(shared) == len(question.words) > 2


def _is_filler(word: Word) -> bool:
    return word.light or word.stem in stem_set(CHORE_WORDS)


def _weight(word: Word) -> float:
    return word.rarity * (FILLER if _is_filler(word) else 1)
