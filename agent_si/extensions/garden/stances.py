"""What a sentence holds: for each clause a topic, a position on it, and how firmly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from agent_si.extensions.garden import dates, wording
from agent_si.search import english
from agent_si.search.terms import phrase_stems, stem_set
from agent_si.text import digest, normalise

CHOICE_OF = "choice of "
_CLAUSE = (
    r"(?<!\d),|,(?! ?\d)|[;，；—]| [-–] |\b(?:but|because|although|though|whereas|given that|considering)\b|"
    r"\b(?:and|so|since|as) (?=(?:i|we|it|now|can|could|how|what|never|don't|do not|always)\b)|但是|因为|所以"
)
_WEEKDAY = rf"\b(?:{english.WEEKDAYS.replace(' ', '|')})|(?:周|星期)[一二三四五六日天]"
_CLOCK = r"(?<![\w:])\d\d?(?::\d\d)? ?[ap]m\b|(?<![\d:])\d\d?:\d\d(?![\d:])|\d\d? ?点半?"
_NUMBER = r"([$€£¥])?(?<![a-z\d._/])v?(\d+(?:,\d{3})*(?:\.\d+)*)(k\b)?[ -]?(%|[a-z]+|个月|分钟|小时|[\u3400-\u9fff])?"
_NUMERAL = rf"\b(?:{'|'.join(re.findall('[a-z]+', wording.NUMERALS))})\b|[两三四五六七八九十](?=[个次天周秒分小台位])"
_WORD_ENDS = r"(?= (?:for|as|in|on|to|now|from|instead|these|everywhere)\b|[^\w ]|$| ?[^ -~])"
_PREDICATE = rf"(?:\b(?:is|are|be|to) (?:now )?|是|改[成为]|换成)([a-z]+|[\u3400-\u9fff]{{2,3}}){_WORD_ENDS}"


class Stance(NamedTuple):
    terms: list[str]
    """The stems of its topic, in order."""
    values: dict[str, list[str]]
    """Its position: numbers, versions, dates and names, each under its kind."""
    denied: list[str]
    """The terms and values that it says no to."""
    scope: list[str]
    """The terms after "for", "when" and the like."""
    marks: list[str]
    """How it is put, such as firm, hedge or change."""

    @property
    def picks(self) -> set[str]:
        return {name for kind, names in self.values.items() if kind.startswith(CHOICE_OF) for name in names}

    @property
    def affirmed(self) -> set[str]:
        return {*self.terms}.union(*self.values.values()).difference(self.denied)


@dataclass(eq=False)
class Sentence:
    quote: str
    key: str
    """A digest of its words alone. Denials are stored under it, so how it is made must never change."""
    stances: list[Stance]

    @classmethod
    def of(cls, quote: str) -> "Sentence":
        return cls(quote, digest(*re.findall(r"[^\W_]+", normalise(quote)), length=10), stances_in(quote))

    @cached_property
    def kinds(self) -> set[str]:
        return {kind for one in self.stances for kind in one.values}

    @cached_property
    def choices(self) -> set[str]:
        return {kind for kind in self.kinds if kind.startswith(CHOICE_OF)}

    @cached_property
    def denied(self) -> set[str]:
        return {word for one in self.stances for word in one.denied}

    @cached_property
    def marks(self) -> set[str]:
        return {mark for one in self.stances for mark in one.marks}

    @cached_property
    def words(self) -> set[str]:
        """What it is paired by."""
        return self.choices.union(self.denied, *(one.picks.union(one.terms) for one in self.stances))

    @cached_property
    def terms(self) -> set[str]:
        """What it is found by. With the topics of its picks, so that "package manager" finds pnpm."""
        named = [*(kind.removeprefix(CHOICE_OF) for kind in self.choices), *(n for s in self.stances for n in s.picks)]
        return {*topic_terms(" ".join([normalise(self.quote), *named]))}


_MARKS = {
    "change": wording.CHANGE,
    "firm": wording.FIRM,
    "hedge": wording.HEDGE,
    "choice": wording.CHOICE,
    "also": wording.ALSO,
}


def stances_in(sentence: str) -> list[Stance]:
    found: list[Stance] = []
    lead: list[str] = []
    clauses = [one.strip() for one in re.split(_CLAUSE, sentence.replace("’", "'"), flags=re.I) if one.strip()]
    asking = False
    for clause in clauses:
        text = re.sub(wording.REMINDER, "", normalise(clause)).strip()
        if re.search(wording.REPORTED, text):  # what follows is another's view, and before a bare "Bo said" too
            found = [] if len(text.split()) < 5 and clause is clauses[-1] else found
            break
        stance = _stance(clause, text)
        own = re.match(r"(?:i|we|my|our)\b", text)
        asking = bool(re.search(wording.ASKING, text)) or (asking and not own) or (text.endswith("?") and not own)
        if asking or re.search(wording.NO_VIEW, text):
            if not (granted := _taken_for_granted(stance, text)):
                lead = []
                continue
            stance = granted
        refers_back = re.match(r"(?:which|it|that)\b", text) or (re.search(r"\bit\b", text) and len(stance.terms) < 3)
        if refers_back or (not stance.terms and stance.values):
            stance = stance._replace(terms=list(dict.fromkeys(lead + stance.terms)))
        if found and not (found[-1].terms or found[-1].values):  # "Actually, ..." or "From now on, ..."
            stance = stance._replace(marks=sorted({*stance.marks, *found.pop().marks}))
        elif found and re.match(r"for |in |on |when |如果|对于", normalise(clauses[0])):
            stance = stance._replace(terms=stance.terms + found[0].terms, scope=stance.scope + found[0].terms)
        found.append(stance)
        lead = [term for term in stance.terms if term not in stance.denied]
    return [stance for stance in found if stance.terms or stance.values or stance.denied]


def topic_terms(text: str) -> list[str]:
    """The telling stems, with irregular and short forms joined."""
    if not text.isascii():
        text = re.sub(wording.FILLER, " ", text)
    small, forms = _small_stems(), _forms()
    return list(dict.fromkeys(forms.get(stem, stem) for stem in phrase_stems(text) if stem not in small))


def rivals_in(text: str) -> Iterator[tuple[str, str]]:
    """Each well-known name, with a topic on which it has rivals."""
    for found in _rival_pattern().findall(text):
        yield from _rivals().get(found.replace(" ", "-"), ())


def _taken_for_granted(stance: Stance, text: str) -> Stance | None:
    """A question holds no view, but "how do I spend my budget of $50?" does tell the budget."""
    values = {
        kind: some for kind, some in stance.values.items() if kind not in ("name", "word") and "choice" not in kind
    }
    changed = "change" in stance.marks and re.search(r"\b(?:the|my|our|was|got|been|it's) (?:\w+ed|new)\b", text)
    if not values or re.search(wording.PROPOSING, text) or not (changed or re.search(r"\b(?:my|our)\b", text)):
        return None
    return stance._replace(values=values, denied=[], marks=stance.marks if changed else ["asked"])


def _stance(clause: str, text: str) -> Stance:
    marks = [name for name, pattern in _MARKS.items() if _any_of(pattern).search(text)]
    marks += ["everywhere"] * bool(re.search(wording.EVERYWHERE, text))
    marks += ["habit"] * bool(_any_of(wording.HABIT).search(text))
    marks += ["done"] * bool(re.search(wording.DONE, text))
    marks += ["passing"] * bool(re.search(wording.PASSING, text))
    marks += ["bygone"] * bool(re.search(wording.BYGONE, text))
    if _any_of("|".join(wording.SETTINGS)).search(text):
        marks += [f"setting {n}" for n, pattern in enumerate(wording.SETTINGS) if _any_of(pattern).search(text)]
    kept, refused = _split_by_negation(text, marks)
    values, rest = _values(kept)
    gone, gone_rest = _values(refused)
    terms, denied = _terms(rest), _terms(gone_rest)
    if names := [term for term in _names(clause) if term in terms]:
        values["name"] = names
    if (last := re.search(_PREDICATE, text)) and not values and (word := [t for t in _terms(last[1]) if t in terms]):
        values["word"] = word
    scope = [term for found in re.findall(wording.CONDITION, rest) for term in _terms(found)]
    denied = [term for term in denied if term not in terms]
    named = [value for kind, some in gone.items() for value in some if value not in values.get(kind, ())]
    return Stance(terms + denied, values, list(dict.fromkeys(denied + named)), scope, marks)


def _split_by_negation(text: str, marks: list[str]) -> tuple[str, str]:
    """What is affirmed, and what is denied or given up."""
    pattern = wording.REPLACED + (r"|(?<=\w) over .*" if "prefer" in text else "")
    given_up = " ".join(re.findall(pattern, text))
    if given_up and ("change" in marks or not given_up.startswith(("from", "从"))):
        marks.append("replaces")
        return re.sub(pattern, " ", text), given_up
    if not (found := _any_of(wording.NEGATION).search(text)):
        return text, ""
    before, after = text[: found.start()], text[found.end() :]
    if re.search(r"\b(?:without|unless|until)\b", after):  # "never commit without tests" asks for tests
        return f"{before} {after}", ""
    if not _terms(after) and not _values(after)[0]:  # "force pushes are not allowed"
        return "", before
    return before, after


def _values(text: str) -> tuple[dict[str, list[str]], str]:
    """The values by kind, and the text without them."""
    values: dict[str, list[str]] = {}

    def take(kind: str, value: str, left: str = "") -> str:
        if value not in values.setdefault(kind, []):
            values[kind].append(value)
        return f" {left} "

    def number(found: re.Match[str]) -> str:
        sign, digits, thousands, unit = found.groups("")
        digits = digits.replace(",", "") + "000" * bool(thousands)
        before = found.string[max(found.start() - 30, 0) : found.start()]
        if re.search(rf"(?<![a-z]){wording.POINTER}", before):
            return f" {unit} "
        if found.string[found.end(2) :].startswith("/") and not sign:  # a fraction or a short date
            return " "
        if measure := _measures().get(sign or unit) or _measures().get(unit.removesuffix("s")):
            return take(*_measured(measure, digits), unit * bool(sign))
        if owner := [name for _, name in rivals_in(" ".join(re.sub(r" (?:to|at|version) $", "", before).split()[-1:]))]:
            return take(f"version of {owner[0]}", digits, f"{owner[0]} {unit}")
        return take("version" if digits.count(".") > 1 or found[0].startswith("v") else "number", digits, unit)

    if not text:
        return values, text
    for topic, name in rivals_in(text):
        take(CHOICE_OF + topic, name)
    text = re.sub(dates.CALENDAR, lambda found: take("date", _date(found[0])), text)
    if "day" in text or not text.isascii():
        text = re.sub(f"({_WEEKDAY})s?", lambda found: take("weekday", found[1], found[1]), text)
    text = re.sub(_NUMERAL, lambda found: _numerals()[found[0]], re.sub(wording.ONE, "1", text))
    if not re.search(r"\d", text):
        return values, text
    text = re.sub(_CLOCK, lambda found: take("time", found[0].replace(" ", "").replace(":00", "")), text)
    return values, re.sub(_NUMBER, number, text)


def _date(named: str) -> str:
    year, month, day = dates.parts(named)
    return f"{month:02}-{day:02}" if day else f"{year or ''}-{month:02}".strip("-")


def _measured(measure: str, digits: str) -> tuple[str, str]:
    """In one unit, so that 60 seconds and 1 minute are the same."""
    seconds = {"s": 1, "min": 60, "h": 3600}
    if measure in seconds and digits.count(".") < 2:
        return "duration", f"{float(digits) * seconds[measure]:g}s"
    return measure, digits + measure


def _terms(text: str) -> list[str]:
    return topic_terms(_any_of("|".join([*_MARKS.values(), wording.NEGATION])).sub(" ", text)) if text else []


def _names(clause: str) -> list[str]:
    """Words that are capitalised, marked as code, or picked with a verb such as "use"."""
    picked = r"(?i:\b(?:use|using|prefer|(?:switch|mov|migrat|chang|renam)\w* to|called|named) |用 ?|[成为是] ?)"
    pattern = (
        rf"(?<=[a-z] )[A-Z][\w-]+|(?<=`)[\w./-]+(?=`)|\b[a-z]+(?:[-_][a-z]+)+-?\d\b|"
        rf"{picked}([a-zA-Z][\w-]+){_WORD_ENDS}"
    )
    found = (one[1] or one[0] for one in re.finditer(pattern, clause, re.ASCII))
    return topic_terms(" ".join(found).lower())


@lru_cache(maxsize=64)
def _any_of(pattern: str) -> re.Pattern[str]:
    """English alternatives must be whole words. Chinese ones may stand anywhere."""
    return re.compile(rf"(?:\b(?=[a-z'])|(?=[^ -~]))(?:{pattern})(?:\b|(?<![a-z]))", re.ASCII)


@cache
def _rivals() -> dict[str, list[tuple[str, str]]]:
    known: dict[str, list[tuple[str, str]]] = {}
    for topic, _, names in (line.partition(": ") for line in wording.RIVALS.strip().splitlines()):
        for spellings in (name.split("/") for name in names.split()):
            for spelling in spellings:
                known.setdefault(spelling, []).append((topic, spellings[0]))
    return known


@cache
def _rival_pattern() -> re.Pattern[str]:
    return _any_of("|".join(sorted(_rivals(), key=len, reverse=True)).replace("-", "[- ]").replace(".", r"\."))


def _groups(listed: str) -> list[list[str]]:
    return [group.split() for group in listed.split(",")]


@cache
def _measures() -> dict[str, str]:
    return {word: group[0] for group in _groups(wording.MEASURES) for word in group}


@cache
def _numerals() -> dict[str, str]:
    return {word: str(number) for number, group in enumerate(_groups(wording.NUMERALS), 2) for word in group}


@cache
def _small_stems() -> frozenset[str]:
    return stem_set(english.STOP_WORDS + english.LIGHT_WORDS + wording.SMALL_WORDS) - stem_set("session time work type")


@cache
def _forms() -> dict[str, str]:
    groups = [phrase_stems(" ".join(group)) for group in _groups(f"{english.IRREGULAR_FORMS},{english.SHORT_FORMS}")]
    return {stem: group[0] for group in groups for stem in group}
