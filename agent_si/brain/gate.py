"""The gate: nothing is remembered unless the person typed it in this conversation."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from agent_si import times
from agent_si.brain import quotes
from agent_si.brain.choosing import chooses
from agent_si.brain.facts import Fact
from agent_si.brain.forgotten import Forgotten
from agent_si.brain.quotes import Found
from agent_si.errors import NoConversation, Refused
from agent_si.masking import mask
from agent_si.text import normalise, well_formed
from harness_readers.model import Author, Message

_STOPS = ".!。！"
_NO_VALUE = (
    "the value is not in the sentence that the quote comes from. Give the value in the user's own "
    "whole words and quote the sentence that has it, or leave out key and value to keep a note"
)


class Witness(NamedTuple):
    """What shows the words that the person typed in one conversation."""

    via: str
    """transcript, heard (by a program that embeds Cell), confirmed (in an MCP client) or command line."""
    said: Callable[[], Sequence[Message]]
    harness: str = ""
    conversation: str = ""
    patience: float = 0
    """How many seconds a message may take to reach the disk."""
    folder: str = ""
    """Where the conversation began, if its transcript says."""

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
    for number, message in reversed(list(enumerate(said))):
        if (message.kind == "choice" and not ends) or not quotes.holds(message.text, quote):
            continue
        if _is_forgotten(message, forgotten):
            objection = objection or "the user had that message forgotten. It can be kept only if they say it anew"
            continue
        for found in quotes.locate(quote, message.text):
            problem = _against_answer(said, number, quote, found, value, ends) if ends else ""
            if not problem and (not value or quotes.holds(found.touched, value)):
                return Evidence(message, found.sentence)
            objection = objection or problem or _NO_VALUE
    raise Refused(objection or _not_typed(quote, said, forgotten))


def _against_answer(said: Sequence[Message], number: int, quote: str, found: Found, value: str, fact: Fact) -> str:
    """Why that message does not end the dispute, if it does not."""
    message, short = said[number], quotes.count_words(quote) < quotes.MIN_WORDS
    if message.headless:
        return f"a headless prompt cannot end a dispute. The user can run `agent-si resolve {fact.key} VALUE`"
    # Within one conversation the order of messages tells, whatever the harness's clock says.
    began = {claim.stored_after for claim in fact.claims if times.comparable(claim.at) == fact.disputed_since}
    turn = max((n for n, one in enumerate(said) if one.id in began), default=None)
    if number <= turn if turn is not None else message.at < fact.disputed_since:
        return "that message is from before the dispute began. Ask the user which value is right, and quote the answer"
    if (short or message.kind == "choice") and normalise(quote).strip(_STOPS) != normalise(message.text).strip(_STOPS):
        return "a quote of under five words, or of a picked option, must be the user's whole answer"
    if not chooses(found.touched, value, fact, alone=short or message.kind == "choice"):
        return "the answer must plainly choose exactly one of the disputed values, the one passed as value. Ask again"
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
