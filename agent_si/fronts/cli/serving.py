"""The commands that other programs call."""

import click
from click.shell_completion import get_completion_class

from agent_si.cell import Cell


@click.command()
def serve() -> None:
    """Serve the tools over MCP on stdin and stdout."""
    from importlib.metadata import version

    from agent_si.fronts import server

    server.serve(Cell(), version("agent-si"))


@click.command()
@click.argument("harness")
def hook(harness: str) -> None:
    """Answer a HARNESS's hook event, given as JSON on stdin. It always exits 0."""
    from agent_si.fronts import hook

    hook.main([harness])


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for tab completion. Use it as in: eval "$(agent-si completion bash)"."""
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(context.find_root().command, {}, "agent-si", "_AGENT_SI_COMPLETE").source())
