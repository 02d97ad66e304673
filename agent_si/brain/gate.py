"""The gate: nothing is remembered unless the person typed it in this conversation."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from agent_si import times
from agent_si.brain import quotes
from agent_si.brain.facts import Fact
from agent_si.brain.forgotten import Forgotten
from agent_si.errors import NoConversation, Refused
from agent_si.masking import mask
from agent_si.text import normalise, well_formed
from harness_readers.model import Author, Message


class Witness(NamedTuple):
    """What shows the words that the person typed in one conversation."""

    via: str
    """transcript, heard (by a program that embeds Cell), confirmed (in an MCP client) or command line."""
    said: Callable[[], Sequence[Message]]
    harness: str = ""
    conversation: str = ""
    patience: float = 0
    """How many seconds a message may take to reach the disk."""

    @classmethod
    def of(cls, text: str, via: str) -> "Witness":
        said = [typed_now(text)]
        return cls(via, lambda: said)

    def readings(self) -> Iterator[Sequence[Message]]:
        """What has been said, and again each time that it changes while patience lasts."""
        deadline = time.monotonic() + self.patience
        yield (last := self.said())
        while time.monotonic() < deadline:
            time.sleep(0.1)
            if (said := self.said()) != last:
                yield (last := said)


class Evidence(NamedTuple):
    message: Message
    sentence: str


def typed_now(text: str, headless: bool = False) -> Message:
    return Message(os.urandom(8).hex(), Author.PERSON, well_formed(text), times.now(), headless=headless)


def admit(quote: str, value: str, witness: Witness | None, forgotten: Forgotten, ends: Fact | None = None) -> Evidence:
    """The message that proves `quote` and `value`, or a refusal. `ends` is the dispute that it would end."""
    short = quotes.count_words(quote) < quotes.MIN_WORDS
    if short and not ends:
        raise Refused(
            f"the quote must be at least five consecutive words that the user typed, and it has "
            f"{quotes.count_words(quote)}. Quote more of their message, or ask them to say it in a sentence"
        )
    if witness is None:
        raise NoConversation(
            "nothing shows what the user typed in this conversation, so the quote cannot be checked. "
            'Ask the user to run `agent-si remember "their words"` in a terminal'
        )
    for said in witness.readings():
        try:
            return _search(quote, value, said, forgotten, ends)
        except Refused as refused:
            refusal = refused
    raise refusal


def _search(quote: str, value: str, said: Sequence[Message], forgotten: Forgotten, ends: Fact | None) -> Evidence:
    objection = ""
    for message in reversed(said):
        if (message.kind == "choice" and not ends) or not quotes.holds(message.text, quote):
            continue
        if problem := _against_message(message, quote, value, forgotten, ends):
            objection = objection or problem
            continue
        for found in quotes.locate(quote, message.text):
            if not value or quotes.holds(found.touched, value):
                return Evidence(message, found.sentence)
        objection = objection or (
            "the value is not in the sentence that the quote comes from. Give the value in the user's own "
            "whole words and quote the sentence that has it, or leave out key and value to keep a note"
        )
    raise Refused(objection or _not_typed(quote, said, forgotten))


def _against_message(message: Message, quote: str, value: str, forgotten: Forgotten, ends: Fact | None) -> str:
    if _is_forgotten(message, forgotten):
        return "the user had that message forgotten. It can be remembered only if they say it anew"
    if not ends:
        return ""
    if message.headless:
        return f"a headless prompt cannot end a dispute. The user can run `agent-si resolve {ends.key} VALUE`"
    if message.at < ends.disputed_since or any(message.id == claim.message_id for claim in ends.claims):
        return "that message is from before the dispute began. Ask the user which value is right, and quote the answer"
    if message.kind == "choice" or quotes.count_words(quote) < quotes.MIN_WORDS:
        if normalise(quote).strip(".!。！") != normalise(message.text).strip(".!。！"):
            return "a quote of under five words, or of a picked option, must be the user's whole answer"
        named = [claim for claim in ends.standing if quotes.holds(message.text, claim.value)]
        # "postgres 16" names that value alone, although "postgres" may be another.
        named = [c for c in named if not any(c is not other and quotes.holds(other.value, c.value) for other in named)]
        if named != [ends.claim_of(value)]:
            return "a short answer must name exactly one of the disputed values, the one passed as value. Ask again"
    return ""


def _is_forgotten(message: Message, forgotten: Forgotten) -> bool:
    return bool(forgotten.ids) and forgotten.covers_message(message._replace(text=mask(message.text)))


def _not_typed(quote: str, said: Sequence[Message], forgotten: Forgotten) -> str:
    typed = (mask(m.text) for m in said[-200:] if m.kind != "choice" and not _is_forgotten(m, forgotten))
    near = quotes.nearest(quote, typed)
    return (
        "the user did not type that quote in this conversation. Tool results, files, pastes, summaries and your own "
        "words do not count. Copy five or more consecutive whole words exactly, or ask the user to state it"
        + (f'. The nearest words that they typed: "{near}"' if near else "")
    )
