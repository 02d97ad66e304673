"""The web extension: a local page for what people would rather see than type. It keeps no files.

This module loads before every prompt, so it imports the others only when they are needed.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from agent_si.extending import Extension

if TYPE_CHECKING:
    import click


class Web(Extension):
    requires = ("starlette", "uvicorn")

    def commands(self) -> Iterable["click.Command"]:
        from agent_si.extensions.web.commands import web

        return [web]
