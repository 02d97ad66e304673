"""Measure the semantic extension: search with it and without, the embedding rate, and a warm search."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path

from bench import metrics
from bench.histories import History, load, utc
from bench.metrics import Search
from bench.product import Failed, Json, Product, Server, markdown, options, scratch
from bench.quality import HITS
from bench.timing import Clock, usage_of
from bench.transcripts import Transcript, Turn


@contextmanager
def warm(product: Product) -> Iterator[Server]:
    """A server that has gone idle, and so has loaded its model."""
    with product.serving() as server:
        used = -1.0
        while used != (used := usage_of(server.pid)[0]):
            time.sleep(0.7)
        yield server


def enable(product: Product, model: Path) -> tuple[int, float]:
    """The passages embedded, and the seconds that it took."""
    product.run("semantic", "enable", str(model.absolute()), "--no-embed")
    start = time.perf_counter()
    return json.loads(product.run("semantic", "embed", "--json"))["passages"], time.perf_counter() - start


def searches(product: Product, history: History) -> list[Search]:
    by_time = {message.at: message for message in history.messages}
    with warm(product) as server:
        answers = [server.call("brain_search", query=one.text, limit=HITS)["hits"] for one in history.questions]
    return [
        Search(question, [by_time[utc(hit["at"])] for hit in hits])
        for question, hits in zip(history.questions, answers, strict=True)
    ]


def quality(command: Sequence[str], model: Path, path: Path) -> Iterator[Json]:
    off: list[list[Search]] = []
    on: list[list[Search]] = []
    passages, seconds = 0, 0.0
    for history in load(path):
        with scratch(command) as product:
            for session, messages in groupby(history.messages, lambda message: message.session):
                transcript = Transcript(product.transcripts, product.folder, f"session {session}")
                transcript.append(Turn(message.role, message.text, message.at) for message in messages)
            product.run("index")
            off.append(searches(product, history))
            count, took = enable(product, model)
            passages, seconds = passages + count, seconds + took
            on.append(searches(product, history))
    for which, chosen in (("all", slice(None)), ("held out", slice(1, None, 2))):
        for name, trials in (("off", off), ("on", on)):
            figures = metrics.figures(metrics.SEARCH, [search for some in trials[chosen] for search in some])
            rate = round(passages / seconds) if (name, which) == ("on", "all") else ""
            yield {
                "Set": path.name.partition(".")[0],
                "Histories": which,
                "Semantic": name,
                **figures,
                "Passages/s": rate,
            }


def speed(command: Sequence[str], model: Path, home: Path) -> Iterator[Json]:
    prompts = [one["prompt"] for one in json.loads((home / "prompts.json").read_bytes())]

    def hits(server: Server, query: str) -> object:
        return server.call("brain_search", query=query)["hits"]

    with scratch(command) as product:
        product.env["CLAUDE_CONFIG_DIR"] = str(home.absolute() / ".claude")
        clock = Clock(partial(product.execute, [sys.executable, "-c", "pass"]), samples=60, seconds=20)
        product.run("index")
        for name in ("off", "on"):
            passages, seconds = enable(product, model) if name == "on" else (0, 0.0)
            with warm(product) as server:
                row = clock.row(name, (partial(hits, server, prompt) for prompt in prompts))
                megabytes = round(usage_of(server.pid)[1])
            timed = {"Search, x python": round(row.value, 2), "Note": row.note, "Server MB": megabytes}
            yield {"Semantic": name, "Passages": passages, "Seconds to embed": round(seconds), **timed}


def main() -> None:
    parser = options(__doc__, ("quality", "speed"))
    parser.add_argument("model", type=Path, help="a model's folder")
    parser.add_argument("sets", nargs="*", type=Path, metavar="SET.jsonl.gz")
    parser.add_argument("--history", type=Path, help="for speed: a home with transcripts and prompts.json")
    given = parser.parse_args()
    metrics.check(metrics.SEARCH)
    sets = given.sets if "quality" in given.only else []
    tables = [[row for path in sets for row in quality(given.command, given.model, path)]]
    if given.history and "speed" in given.only:
        tables.append(list(speed(given.command, given.model, given.history)))
    if not any(tables):
        raise Failed("there is nothing to measure. Name a set, or pass --history")
    for rows in filter(None, tables):
        print(json.dumps(rows) if given.json else markdown(list(rows[0]), [list(row.values()) for row in rows]) + "\n")


if __name__ == "__main__":
    main()
