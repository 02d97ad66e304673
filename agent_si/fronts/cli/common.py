"""What the commands share: options, printing and the progress bar."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
import orjson

from agent_si import settings
from agent_si.cell import Answer, Cell, Progress
from agent_si.errors import Refused
from agent_si.text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
QUIET_SECONDS = 0.7


def open_cell() -> Cell:
    return click.get_current_context().with_resource(Cell())


def show(answer: Answer, as_json: bool, as_text: Callable[[Answer], str]) -> None:
    if as_json:
        # JSON may hold these controls raw, but a terminal would obey them.
        text = orjson.dumps(answer).decode()
        click.echo(re.sub("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda found: f"\\u{ord(found[0]):04x}", text))
    else:
        click.echo(as_text(_printable(answer)))


def enable_command(extension: str, next_step: str) -> click.Command:
    @click.command(help=f"Turn the {extension} extension on.")
    @yes_option
    @json_option
    def enable(yes: bool, as_json: bool) -> None:
        settings.turn_on(open_cell().folders, extension)
        show({"status": "on"}, as_json, lambda _: f"The {extension} extension is on. {next_step}")

    return enable


def confirm(question: str) -> bool:
    if not sys.stdin.isatty():
        raise Refused("nothing was changed, as there is no terminal to ask on. Pass --yes to go ahead")
    return click.confirm(question, err=True)


@contextmanager
def progress_bar(what: str = "Indexing", unit: str = "") -> Iterator[Progress]:
    """On stderr, and only once the work has turned out to be long."""
    started = time.monotonic()
    bars: list[Any] = []

    def advance(done: int, total: int) -> None:
        if time.monotonic() - started < QUIET_SECONDS:
            return
        if not bars or bars[-1].total != total:
            from tqdm import tqdm

            for bar in bars:
                bar.close()
            interval = 0.1 if sys.stderr.isatty() else 5
            bars.append(tqdm(desc=what, total=total, initial=done, unit=unit, unit_scale=True, mininterval=interval))
        bars[-1].update(done - bars[-1].n)

    try:
        yield advance
    finally:
        for bar in bars:
            bar.close()


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _printable(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_printable(item) for item in value]
    return printable(value) if isinstance(value, str) else value
