"""The command line. A command's module is imported only when that command runs."""

import importlib
import io
import sys

import click

from agent_si.errors import AgentSiError
from agent_si.text import printable

COMMANDS = {
    "status": "reading",
    "search": "reading",
    "get": "reading",
    "index": "reading",
    "remember": "writing",
    "resolve": "writing",
    "forget": "writing",
    "add": "setup",
    "remove": "setup",
    "doctor": "setup",
    "demo": "demo",
    "serve": "serving",
    "hook": "serving",
    "completion": "serving",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{COMMANDS[cmd_name]}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """With no command it is the status, and words that name no command are a search."""
        if args == ["help"]:
            args = ["--help"]
        elif not ctx.resilient_parsing and args[:1] not in (["--help"], ["-h"], ["--version"]):
            rest = [arg for arg in args if arg != "--json"]
            flags = ["--json"] * (len(rest) < len(args))
            if not rest or not self.get_command(ctx, rest[0]):
                args = ["search" if rest else "status", *args]
            elif args[0] == "--json":
                args = [rest[0], *flags, *rest[1:]]
        return super().parse_args(ctx, args)


@click.group(
    cls=Commands, subcommand_metavar="[QUERY | COMMAND]", context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="agent-si", message="agent-si %(version)s")
def commands() -> None:
    """Sourced memory for coding agents. Alone it shows the status, and with a QUERY it searches."""


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        commands.main(prog_name="agent-si")
    except (AgentSiError, OSError) as error:
        click.echo(f"agent-si: {printable(str(error))}", err=True)
    return 1
