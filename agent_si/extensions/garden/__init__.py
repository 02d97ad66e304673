"""The garden extension: finds where the person may have changed their mind, and lets only them confirm it.

This module loads before every prompt, so it imports the others only when they are needed. The garden has no files
for `forget` to clear: its verdicts are rows of the brain, and the rest is cache.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from agent_si.errors import Refused
from agent_si.extending import Choice, Extension, OpenItem, Side

if TYPE_CHECKING:
    import click

    from agent_si.cell import Cell
    from agent_si.tools import Tool

CHOICES = (
    Choice("accurate", "I changed my mind"),
    Choice("partly-accurate", "Partly", asks="Your view, in your own words"),
    Choice("no-change", "No change"),
    Choice("not-my-view", "Neither is my view"),
    Choice("wrong", "Wrong"),
    Choice("boring", "Boring"),
    Choice("dismiss", "Not this week"),
)


class Garden(Extension):
    def tools(self) -> Iterable["Tool"]:
        from agent_si.extensions.garden.tool import trace_tool

        return [trace_tool(self)]

    def commands(self) -> Iterable["click.Command"]:
        from agent_si.extensions.garden.commands import garden

        garden.context_settings["obj"] = self
        return [garden]

    def awaiting(self, cell: "Cell") -> Iterable[OpenItem]:
        from agent_si.extensions.garden.survey import likeliest

        for one in likeliest(self):
            ends = ", then ".join(f'"{one[end]["quote"]}" ({one[end]["at"][:10]})' for end in ("earlier", "later"))
            yield OpenItem(
                one["id"],
                f"A change of mind? {ends}",
                f"agent-si garden review {one['id']}",
                title="A change of mind?",
                sides=[Side(e["quote"], e["at"][:10], e["id"], e["offset"]) for e in (one["earlier"], one["later"])],
                choices=CHOICES,
            )

    def decide(self, cell: "Cell", id: str, choice: str, wording: str) -> str:
        from agent_si.extensions.garden.survey import Survey

        if choice not in (values := [one.value for one in CHOICES]):
            raise Refused(f"the verdict should be one of {', '.join(values)}")
        Survey(self).give(id, choice, wording)
        return f"The verdict is {choice}. `agent-si garden revoke {id}` takes it back."
