"""Pairing an earlier statement with a later one on the same topic, and saying how they differ."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from agent_si.extensions.garden.evidence import Statement
from agent_si.extensions.garden.stances import CHOICE_OF, Sentence, Stance
from agent_si.search.english import CHORE_WORDS
from agent_si.search.terms import stem_set

REACH = 60
"""Of the earlier statements with a word, so many of the latest are looked at. It keeps a scan linear."""
COMPARED = 8
"""And of all those, so many of the likest are compared: four times as many with a denial or an announced change."""
_LIKENESS_NEEDED = {"name": (0.8, 0.6), "word": (2, 0.8)}
"""Without and with a word that announces a change. One ordinary word for another may be only a rewording."""

Holders = dict[tuple[str, str], deque[int]]
"""By shelf and word, the latest statements. Each project has a shelf, "" is seen from them all, and "*" has all."""


class Difference(NamedTuple):
    kind: str
    """change, parallel, drift, deepening or context."""
    score: float
    what: str
    """number, version, date, name, negation or wording."""
    topic: list[str]
    before: list[str]
    after: list[str]


class Pair(NamedTuple):
    earlier: Statement
    later: Statement
    difference: Difference

    @property
    def id(self) -> str:
        """The same either way round, as editing an undated note makes it the later one."""
        return "-".join(["pair", *sorted((self.earlier.key, self.later.key))])


class Pairing:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self._compared: dict[tuple[Sentence, Sentence], Difference | None] = {}
        distinct = {one.key: one.sentence for one in statements}.values()
        counts, size = Counter(word for one in distinct for word in one.words), len(distinct)
        self._weights = defaultdict(lambda: _weight("", 0, size), {w: _weight(w, n, size) for w, n in counts.items()})

    @property
    def compared(self) -> int:
        return len(self._compared)

    def mass(self, words: Iterable[str]) -> float:
        return sum(map(self._weights.__getitem__, words))

    def pairs(self, among: Sequence[Statement], start: int = 0) -> Iterator[Pair]:
        """Each statement from `start` on, with the few earlier ones that are most like it."""
        holders: Holders = {}
        said: set[tuple[str, str]] = set()
        for number, later in enumerate(among):
            if (saying := (later.key, later.place.project)) in said:  # a pair is between first sayings
                continue
            said.add(saying)
            for earlier in self._likest(later, among, holders) if number >= start else ():
                if pair := self.pair(earlier, later):
                    yield pair
            for shelf in ("*", "" if _everywhere(later) else later.place.project):
                for word in later.sentence.words:
                    if (latest := holders.get((shelf, word))) is None:
                        latest = holders[shelf, word] = deque(maxlen=REACH)
                    latest.append(number)

    def _likest(self, later: Statement, among: Sequence[Statement], holders: Holders) -> Iterator[Statement]:
        """The very likest, and after it only those that might hold another position."""
        ours, likeness = later.sentence, dict[int, float]()
        takes_sides = ours.denied or (ours.kinds and "change" in ours.marks)
        by_rarity = sorted(ours.words, key=lambda word: (word not in ours.choices, -self._weights[word], word))
        for word in by_rarity if takes_sides else by_rarity[:COMPARED]:
            weight = self._weights[word] ** 2
            for shelf in (later.place.project, "") if later.place.project else ("*",):
                for other in holders.get((shelf, word), ()):
                    likeness[other] = likeness.get(other, 0) + weight
        ranked = sorted(likeness, key=lambda other: (likeness[other], other), reverse=True)
        for place, other in enumerate(ranked[: COMPARED * (4 if takes_sides else 1)]):
            theirs = among[other].sentence
            if _may_conflict(ours, theirs) or (not place and len(ours.words & theirs.words) * 2 >= len(ours.words)):
                yield among[other]

    def pair(self, earlier: Statement, later: Statement) -> Pair | None:
        """None if they are not on one topic."""
        if earlier.place.holder == later.place.holder or earlier.place.at >= later.place.at:
            return None
        if (sentences := (earlier.sentence, later.sentence)) not in self._compared:
            self._compared[sentences] = self._difference(*sentences)
        if not (best := self._compared[sentences]):
            return None
        projects = {earlier.place.project, later.place.project} - {""}
        if best.kind == "change" and len(projects) > 1 and not (_everywhere(earlier) or _everywhere(later)):
            best = best._replace(kind="context")
        return Pair(earlier, later, best)

    def _cosine(self, one: set[str], other: set[str]) -> float:
        return self.mass(one & other) / math.sqrt(self.mass(one) * self.mass(other)) if one & other else 0

    def _difference(self, earlier: Sentence, later: Sentence) -> Difference | None:
        around, clauses = self._cosine(earlier.words, later.words), list(product(earlier.stances, later.stances))
        found = [
            one._replace(kind=_excuse(a, b) or one.kind, score=one.score * _firmness(a, b))
            for a, b in clauses
            if a.denied or b.denied or (a.values and b.values)
            for one in (*self._negations(a, b, around), *self._values(a, b, around))
        ] or [one for a, b in clauses if not {*a.terms}.isdisjoint(b.terms) for one in self._rewordings(a, b)]
        best = max(found, key=lambda one: (one.kind == "change", one.score), default=None)
        same = best and (earlier.key == later.key or _restates(earlier, later, best))
        return best._replace(kind="drift") if best and same else best

    def _rewordings(self, a: Stance, b: Stance) -> Iterator[Difference]:
        ours, theirs = ({*one.terms, *one.denied}.union(*one.values.values()) for one in (a, b))
        if (likeness := self._cosine(ours, theirs)) >= 0.45:
            firmer = "firm" in b.marks and "firm" not in a.marks and "hedge" in a.marks
            deeper = firmer or (ours <= theirs and len(theirs - ours) > 1)
            yield Difference("deepening" if deeper else "drift", likeness, "wording", sorted(ours & theirs), [], [])

    def _negations(self, a: Stance, b: Stance, around: float) -> Iterator[Difference]:
        for no, yes in ((b, a), (a, b)):
            if not no.denied or (yes.denied and "replaces" not in yes.marks):
                continue
            denied, affirmed = {*no.denied}, yes.affirmed
            if not (met := denied & affirmed):
                continue
            covered, subject = self.mass(met) / self.mass(denied), {*no.terms} - denied
            chosen = {"choice", "habit", "firm", "change"} & {*yes.marks}
            if len(met) == 1 and not (subject & affirmed) and not (chosen and self.mass(met) > 0.7):
                continue
            if covered < (0.99 if len(denied) < 3 else 0.6 if len(denied) < 4 else 0.3):
                continue
            if "replaces" in no.marks and (no.picks & yes.picks or no is a):
                continue
            other_subject = subject and not subject & affirmed and {*yes.terms} - denied and "replaces" not in no.marks
            score = covered**0.6 * min(self.mass(met) / 2.5 + 0.3 * bool(chosen), 1) * (0.75 + around / 2)
            score *= 1.3 if "done" in yes.marks else 1
            score *= (1 if {"firm", "change"} & {*no.marks} else 0.65) * (1 if no is b else 0.8)
            sides = sorted(met), [f"not {' '.join(sorted(met))}"]
            before, after = sides if no is b else sides[::-1]
            yield Difference("parallel" if other_subject else "change", score, "negation", sorted(met), before, after)

    def _values(self, a: Stance, b: Stance, around: float) -> Iterator[Difference]:
        if not (a.values and b.values):
            return
        announced = "change" in b.marks
        changed = {
            kind: (old, new)
            for kind in sorted(a.values.keys() & b.values.keys())
            if (old := [v for v in a.values[kind] if v not in b.values[kind]])
            and (new := [v for v in b.values[kind] if v not in a.values[kind]])
        }
        for kind, (old, new) in changed.items():
            picked = kind.startswith(CHOICE_OF)
            names = a.picks | b.picks | {*a.values.get("name", ()), *b.values.get("name", ())} if picked else ()
            ours, theirs = ([t for t in one.terms if t not in (*old, *new, *names, *one.denied)] for one in (a, b))
            shared = {*ours} & {*theirs}
            likeness = self._cosine({*ours}, {*theirs})
            apart = bool({*ours} - shared and {*theirs} - shared)
            brief = max(len(ours), len(theirs)) <= 4
            if picked:
                if not all({"choice", "habit", "change", "firm"} & {*one.marks} or likeness > 0.6 for one in (a, b)):
                    continue
                scopes = [{*one.scope} & {*terms} for one, terms in ((a, ours), (b, theirs))]
                narrower = scopes[1] and not scopes[0] & scopes[1] and (scopes[0] or not announced)
                if narrower or (scopes[0] and not shared and not announced and "everywhere" not in b.marks):
                    verdict = "context"
                else:
                    verdict = "change" if not apart or likeness >= 0.6 or (announced and brief) else "parallel"
                topic = [kind.removeprefix(CHOICE_OF).partition(" ")[0], *sorted(shared)]
                score = 0.6 + 0.3 * max(likeness, brief) - 0.3 * (not brief and not shared)
            elif shared:
                # "The redis port" and "the web port" are two things, and so are two names with a number each.
                two_things = apart and (
                    (len(shared) < 2 and (brief or around < 0.3))
                    or (brief and ours[0] not in shared and theirs[0] not in shared)
                )
                needed = _LIKENESS_NEEDED.get(kind, (0.5, 0.25))[announced]
                if not apart and (announced or kind != "name") and kind != "word":
                    likeness = max(likeness, 0.6 if announced or len(shared) > 1 else 0)
                likeness = likeness if brief else max(likeness, around)
                verdict = "parallel" if two_things or likeness < needed else "change"
                if likeness < 0.25 or (kind == "word" and verdict != "change"):
                    continue
                topic = sorted(shared)
                score = (0.7 * likeness + 0.3 * around) * min(0.55 + self.mass(shared) / 5, 1.2)
                score *= 0.7 if kind == "name" else 1
            else:
                continue
            what = "name" if picked or kind in _LIKENESS_NEEDED else "version" if "version" in kind else "number"
            what = "date" if kind in ("date", "time", "weekday") else what
            score *= (1.4 if announced else 0.8) * (1 if len(old) + len(new) < 4 else 0.8)
            yield Difference(verdict, score, what, topic, old, new)


def _weight(word: str, count: int, size: int) -> float:
    """Near 1 for a rare word. A short history cannot show which words are rare, so there all are."""
    rarity = math.log((size + 200) / (count + 1)) / math.log(size / 3 + 67)
    return round(rarity * (128 if word in stem_set(CHORE_WORDS) else 256) + 1) / 256  # sums are exact in any order


def _may_conflict(one: Sentence, other: Sentence) -> bool:
    """A quick look that spares most comparisons."""
    if not (one.denied or other.denied or (one.kinds and other.kinds)):
        return False
    shared = one.words & other.words
    enough = len(shared) * 4 >= min(len(one.words), len(other.words)) or shared & one.choices
    if shared & (one.denied | other.denied):
        return len(shared) > 1 or bool(enough)
    kinds = one.kinds & other.kinds
    if kinds <= _LIKENESS_NEEDED.keys():
        return bool(kinds) and len(shared) * 3 >= min(len(one.words), len(other.words))
    return bool(enough) or "change" in one.marks


def _everywhere(statement: Statement) -> bool:
    return "everywhere" in statement.sentence.marks


def _restates(earlier: Sentence, later: Sentence, found: Difference) -> bool:
    """Whether the earlier sentence already holds the new position, in another of its clauses."""
    if found.what == "negation":
        return {*found.topic} <= earlier.denied & later.denied
    return bool(found.after) and {*found.after} <= {word for one in earlier.stances for word in one.affirmed}


def _excuse(a: Stance, b: Stance) -> str:
    """Why two positions that differ can both hold."""
    settings = [{mark for mark in one.marks if mark.startswith("setting")} for one in (a, b)]
    if all(settings) and not settings[0] & settings[1]:
        return "context"
    if "bygone" in b.marks or (settings[1] and "everywhere" in a.marks and "change" not in b.marks):
        return "context"
    return "parallel" if "also" in b.marks and not b.denied and not a.denied else ""


def _firmness(a: Stance, b: Stance) -> float:
    return (0.7 if {"hedge", "passing"} & {*a.marks} else 1) * (
        0.25 if {"hedge", "passing", "asked"} & {*b.marks} else 1
    )
