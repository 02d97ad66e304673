"""remember, resolve and forget."""

from typing import Any

import click

from agent_si import display
from agent_si.brain.gate import Witness
from agent_si.brain.quotes import MIN_WORDS, count_words
from agent_si.errors import Refused
from agent_si.fronts.cli.common import confirm, json_option, open_cell, progress_bar, show, yes_option
from agent_si.harnesses.callers import agent_at_the_shell
from agent_si.harnesses.orders import require_person
from agent_si.text import printable


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--key", help="With --value, makes it a fact: such as staging.db.port.")
@click.option("--value", help="The fact's value. It must be in TEXT.")
@click.option("--title", help="A note's title.")
@click.option("--kind", help="note (default), process, learning, gotcha, reference or question.")
@click.option("--scope", help="project or global.")
@yes_option
@json_option
def remember(text: tuple[str, ...], yes: bool, as_json: bool, **options: Any) -> None:
    """Keep five or more of your own words as a note or a fact."""
    cell, words = open_cell(), " ".join(text)
    if len(words) > 600:
        raise Refused("TEXT may have at most 600 characters. Keep it as several notes")
    if count_words(words) < MIN_WORDS:
        raise Refused("TEXT needs at least five words. Say it in a sentence")
    witness = agent_at_the_shell(cell.memory.transcript_roots) or Witness.of(words, "command line")
    show(cell.remember(words, words, conversation=witness, **options), as_json, display.remembered)


@click.command()
@click.argument("key")
@click.argument("value", nargs=-1, required=True)
@yes_option
@json_option
def resolve(key: str, value: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """End the dispute over KEY by choosing VALUE."""
    cell = open_cell()
    since = cell.brain.one_named(key, cell.project).disputed_since
    require_person(cell, ["resolve", key, *value], since)
    show(cell.resolve(key, " ".join(value)), as_json, display.resolved)


@click.command()
@click.argument("id", default="")
@click.option("--project", default="", is_flag=False, flag_value=".", help="A whole project. Alone: this one.")
@click.option("--also", is_flag=True, help="Also take whatever else holds the same text.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@yes_option
@json_option
def forget(id: str, project: str, also: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Remove a fact, a note or a session from all our files. Name it by its ID."""
    cell = open_cell()
    if not dry_run:
        named = [id] if id else ["--project", *[project] * (project != ".")]
        require_person(cell, ["forget", *named, *["--also"] * also])
    if dry_run or not yes:
        with progress_bar() as progress:
            plan = cell.forget(id, project=project, also=also, dry_run=True, progress=progress)
        if dry_run:
            return show(plan, as_json, display.forgotten)
        click.echo(printable(display.forgotten(plan)), err=True)
        if not confirm("Forget it?"):
            raise Refused("nothing was forgotten")
        also = also or (bool(plan["still_held_by"]) and confirm("Also forget what else holds the same text?"))
    with progress_bar("Rebuilding the index") as progress:
        answer = cell.forget(id, project=project, also=also, progress=progress)
    return show(answer, as_json, display.forgotten)
