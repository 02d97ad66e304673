"""Writing to the brain: a claim or a note that passed the gate, and a ruling that ends a dispute."""

import re
from typing import Any

from agent_si import times
from agent_si.arguments import Remember
from agent_si.brain import gate, quotes
from agent_si.brain.answers import ASK, values_of
from agent_si.brain.facts import Fact
from agent_si.brain.forgotten import words_digest
from agent_si.brain.gate import Evidence, Witness
from agent_si.brain.rows import Claim, Note, Ruling, Source
from agent_si.brain.similar import similar_facts
from agent_si.brain.store import Brain
from agent_si.errors import Refused
from agent_si.masking import distinctive, is_secret, mask, secrets_in
from agent_si.projects import Project
from agent_si.text import clip, digest, normalise, one_line

RECENT = 50
"""A secret given in one of this many latest messages is also known where it comes again without its name."""


def remember(brain: Brain, call: Remember, witness: Witness | None, here: Project) -> dict[str, Any]:
    if brain.exclusions.cover(*here) or (witness and brain.exclusions.cover_folder(witness.folder)):
        raise Refused("this project is in exclude_projects, so nothing is remembered here. Tell the user")
    dispute = _dispute_to_end(brain, call, here) if call.resolves else None
    evidence = gate.admit(call.quote, call.value, witness, brain.forgotten(), dispute)
    assert witness is not None
    recent = witness.said()[-RECENT:] or [evidence.message]
    told = {secret for said in recent for secret in distinctive(secrets_in(said.text))}
    message, secrets = mask(evidence.message.text, told), _longest_first({*told, *secrets_in(evidence.message.text)})
    if call.key and (is_secret(call.key, call.value) or _reveals(call, secrets, message)):
        raise Refused("the value is a secret, and secrets are never stored. Remember where it is kept instead")
    call = call.model_copy(update={name: _hide(getattr(call, name), secrets) for name in ("fact", "title", "quote")})
    source = Source(id=f"src-{digest(evidence.message.id, message)}", message=message, at=times.now())
    origin = _origin(call, evidence, witness, source, secrets)
    if evidence.message.headless and call.scope == "global" and not _joined(brain, call, here):
        raise Refused('a headless prompt cannot start a global fact or note. Pass scope "project"')
    with brain.writing():
        joined = _joined(brain, call, here)
        project = joined.project if joined else "" if call.scope == "global" else here.name
        origin |= {
            "project": project,
            "said_in": "" if project else here.name,
            "folder": here.folder,
            "at": times.now(),
        }
        if not call.key:
            return _keep_note(brain, call, origin, source)
        if call.resolves and _dispute_to_end(brain, call, here) != dispute:
            raise Refused(f"{call.key} changed meanwhile. Read it with brain_get and ask the user again")
        claim = Claim(
            key=call.key, value=one_line(call.value), description=call.fact, stored_after=recent[-1].id, **origin
        )
        claim = _keep_claim(brain, claim, joined, source)
        if call.resolves:
            _rule(brain, _fact(brain, call.key, project, here), claim.value)
    return _claim_answer(brain, claim, _fact(brain, call.key, project, here), here)


def resolve(brain: Brain, id: str, value: str, here: Project) -> dict[str, Any]:
    """End a dispute on the person's own command."""
    _chosen(brain.one_named(id, here), value)
    with brain.writing():
        fact = brain.one_named(id, here)
        chosen = _chosen(fact, value)
        _rule(brain, fact, chosen.value)
    superseded = [claim.value for claim in fact.standing if claim is not chosen]
    return {"status": "resolved", "id": id, "key": fact.key, "value": chosen.value, "superseded": superseded}


def _chosen(fact: Fact, value: str) -> Claim:
    values = " or ".join(claim.value for claim in fact.standing)
    if not fact.disputed:
        raise Refused(f"{fact.key} is not disputed: its value is {values}. To change it, remember the new value first")
    if not (claim := fact.claim_of(value)):
        raise Refused(f"that is not one of the disputed values of {fact.key}. Choose {values}, or remember it first")
    return claim


def _rule(brain: Brain, fact: Fact, value: str) -> None:
    settles = (*(claim.id for claim in fact.claims), *(ruling.id for ruling in fact.rulings))
    id = f"rul-{digest(normalise(value), *settles)}"
    brain.rulings.append(
        Ruling(id=id, at=times.now(), kind="resolve", key=fact.key, project=fact.project, value=value, settles=settles)
    )


def _joined(brain: Brain, call: Remember, here: Project) -> Fact | None:
    """The existing fact that this claim belongs to."""
    wanted = {"project": (here.name,), "global": ("",), None: (here.name, "")}[call.scope]
    return next((fact for fact in brain.facts(call.key, here) if fact.project in wanted), None)


def _fact(brain: Brain, key: str, project: str, here: Project) -> Fact:
    if fact := next((fact for fact in brain.facts(key, here) if fact.project == project), None):
        return fact
    raise Refused(f"the user had {key} forgotten after saying this. It can be remembered only if they say it anew")


def _dispute_to_end(brain: Brain, call: Remember, here: Project) -> Fact:
    fact = _joined(brain, call, here)
    if not fact or not fact.disputed:
        raise Refused(f"{call.key} is not disputed, so there is nothing to resolve. Call again without resolves")
    return fact


def _origin(call: Remember, evidence: Evidence, witness: Witness, source: Source, secrets: list[str]) -> dict[str, Any]:
    message, quote, sentence = evidence.message, call.quote, evidence.sentence
    if source.message != message.text:
        # Cut from the masked message, since a piece of a secret may not look like one.
        found = next(quotes.locate(quote, source.message), None) or next(
            quotes.locate(_hide(sentence, secrets), source.message), None
        )
        sentence = found.sentence if found else clip(one_line(source.message), quotes.MAX_SENTENCE)
        quote = quote if quotes.holds(source.message, quote) else clip(sentence, 600)
    return {
        "quote": quote,
        "sentence": sentence,
        "source": source.id,
        "harness": witness.harness,
        "conversation": witness.conversation,
        "said_at": message.at,
        "via": "headless" if message.headless else "choice" if message.kind == "choice" else witness.via,
        "message_id": message.id,
        "message_digest": words_digest(source.message),
    }


def _longest_first(secrets: set[str]) -> list[str]:
    return sorted(secrets, key=len, reverse=True)


def _reveals(call: Remember, secrets: list[str], masked_message: str) -> bool:
    named = normalise(f"{call.key} {call.value}")
    return bool(secrets) and (
        not quotes.holds(masked_message, call.value) or any(quotes.holds(named, secret) for secret in secrets)
    )


def _hide(wording: str, secrets: list[str]) -> str:
    """The model may repeat a secret without the words around it that gave it away."""
    for secret in secrets:
        wording = re.sub(rf"(?i)(?<![a-z0-9]){re.escape(secret)}(?![a-z0-9])", "[secret]", wording)
    return mask(wording)


def _store(brain: Brain, row: Claim | Note, source: Source) -> None:
    if brain.forgotten().covers_row(row):
        raise Refused("the user had this forgotten after saying it. It can be remembered only if they say it anew")
    if not brain.message(source.id):
        brain.sources.append(source)  # first, so that no row ever cites a source that is not on disk
    if isinstance(row, Claim):
        brain.claims.append(row)
    else:
        brain.notes.append(row)


def _keep_claim(brain: Brain, claim: Claim, fact: Fact | None, source: Source) -> Claim:
    """The claim as stored: this one, or the same one from before."""
    for old in fact.claims if fact else ():
        repeated = claim.via != "transcript" and old.via == claim.via and old.message_digest == claim.message_digest
        if old.id == claim.id or (repeated and old.digest == claim.digest and fact and fact.claim_of(old.value)):
            return old
    _store(brain, claim, source)
    return claim


def _keep_note(brain: Brain, call: Remember, origin: dict[str, Any], source: Source) -> dict[str, Any]:
    title = call.title or clip(one_line(call.fact), 120)
    note = Note(kind=call.kind, title=title, fact=call.fact, **origin)
    note.id = f"rec-{digest(note.digest, note.message_digest)}"
    if not (stored := brain.note(note.id)):
        _store(brain, stored := note, source)
    scope = "project" if note.project else "global"
    return {"status": "remembered", "source_id": stored.source, "scope": scope, "record_id": note.id}


def _claim_answer(brain: Brain, claim: Claim, fact: Fact, here: Project) -> dict[str, Any]:
    answer = {
        "status": "remembered",
        "source_id": claim.source,
        "scope": "project" if fact.project else "global",
        "key": fact.key,
        "value": claim.value,
        "disputed": fact.disputed,
        "similar": similar_facts(brain, claim, here),
    }
    if fact.disputed:
        answer |= {"values": values_of(fact), "note": ASK}
    elif not fact.claim_of(claim.value):
        answer["note"] = f"This was already on record, and the user has since chosen {fact.standing[0].value}."
    return answer
