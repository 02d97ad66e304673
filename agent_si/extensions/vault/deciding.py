"""Contests to settle and runs to revert, for a front that shows them side by side."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from agent_si.errors import Refused
from agent_si.extending import Choice, OpenItem, Side
from agent_si.extensions.vault import contests
from agent_si.extensions.vault.note import masked
from agent_si.extensions.vault.run import started
from agent_si.extensions.vault.shelf import PREFIX
from agent_si.extensions.vault.undoable.writer import paths
from agent_si.extensions.vault.workspace import Workspace
from agent_si.text import clip, counted

if TYPE_CHECKING:
    from agent_si.extensions.vault import Vault

RECENT_RUNS = 20


def contested(vault: "Vault") -> Iterator[OpenItem]:
    for path, contest in contests.open_contests(Workspace(vault.root)):
        claims = list(contest.sides.values())
        either = " or ".join(f'"{claim.text}" ({claim.id})' for claim in claims)
        yield OpenItem(
            contest.id,
            masked(f"{path}: {either}"),
            f"agent-si vault resolve {contest.id} CLAIM",
            title=f"Contested in {path}",
            sides=[Side(masked(claim.text), contests.origin(claim), PREFIX + path) for claim in claims],
            choices=[Choice(claim.id, "Keep this one", side=number) for number, claim in enumerate(claims)],
        )


def runs(vault: "Vault") -> Iterator[OpenItem]:
    with (writer := vault.writer()).turn():
        records, ended = writer.standing(), {row["run"]: row["at"] for row in writer.log()}
    for record in reversed(records[-RECENT_RUNS:]):
        id, text = record["run"], f"{record['action']}: {clip(', '.join(paths(record)) or 'no file', 120)}"
        choices = [Choice("revert", "Revert")]
        yield OpenItem(id, text, f"agent-si vault revert {id}", at=ended.get(id, ""), choices=choices)


def decide(vault: "Vault", id: str, choice: str) -> str:
    if not id or not choice:
        raise Refused("name a contest and its winning claim, or a run to revert")
    if choice == "revert":
        with started(vault, "revert") as run:
            outcome = f"Reverted: {counted(len(run.revert(id)['files']), 'file')} restored."
    else:
        with started(vault, "resolve") as run:
            run.enter("distill")
            contests.resolve(run.space, id, choice, run.writer.warnings)
            outcome = "That claim stands, and the contest is closed."
            run.finish()
    return " ".join([outcome, *run.writer.warnings])
