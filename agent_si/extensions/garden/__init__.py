"""The garden extension: finds where the person may have changed their mind, and lets only them confirm it.

This module loads before every prompt, so it imports the others only when they are needed. The garden has no files
for `forget` to clear: its verdicts are rows of the brain, and the rest is cache.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from agent_si.extending import Extension

if TYPE_CHECKING:
    import click

    from agent_si.tools import Tool


class Garden(Extension):
    def tools(self) -> Iterable["Tool"]:
        from agent_si.extensions.garden.tool import trace_tool

        return [trace_tool(self)]

    def commands(self) -> Iterable["click.Command"]:
        from agent_si.extensions.garden.commands import garden

        garden.context_settings["obj"] = self
        return [garden]
