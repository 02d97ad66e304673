"""How long the page waits for each of its requests, on a history laid out as for bench.speed."""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from bench.product import Failed, Json, Product, markdown, scratch
from bench.timing import Clock, seconds_of

COMMAND = [sys.executable, "-m", "agent_si"]
TARGET = 10
FACTS = 200


def fill(product: Product, prompts: list[Json]) -> None:
    """Facts, of which ten are disputed, and turns that got a recall block."""
    program = f"""
from agent_si import Cell
with Cell() as cell:
    for n in range({FACTS + 10}):
        cell.hear(said := f"The service numbered s{{n % {FACTS}}} listens on port {{8000 + n}}")
        cell.remember(said, said, key=f"service.s{{n % {FACTS}}}.port", value=str(8000 + n))
"""
    product.execute([sys.executable, "-c", program])
    product.run("index")
    with product.serving() as server:
        for one in prompts[:60]:
            server.recall(one["prompt"], Path(one["cwd"]))


def measure(product: Product, url: str, prompts: list[Json]) -> Iterator[tuple[object, ...]]:
    address = urlsplit(url)

    def ask(name: str, key: str, **parameters: object) -> object:
        connection = HTTPConnection(address.netloc)
        connection.request("GET", f"{address.path}api/{name}?{urlencode(parameters)}")
        answer = json.loads(connection.getresponse().read())
        connection.close()
        if "error" in answer:
            raise Failed(f"{name}: {answer['error']}")
        return answer[key]

    clock = Clock(partial(product.execute, [sys.executable, "-c", "pass"]), samples=20, seconds=5)
    queries = [" ".join(one["prompt"].split()[:8]) for one in prompts[:21]]
    found = (ask("search", "hits", q=query, side="history") for query in queries)
    hits = [(query, each[0]) for query, each in zip(queries, found, strict=True) if isinstance(each, list) and each]
    calls: dict[str, list[Callable[[], object]]] = {
        "The search filters": [partial(ask, "filters", "projects")],
        "Search": [partial(ask, "search", "hits", q=query) for query in queries],
        "Search, half a word": [partial(ask, "search", "hits", q=max(query.split(), key=len)[:4]) for query in queries],
        "A conversation": [
            partial(ask, "conversation", "messages", id=hit["id"], offset=hit["offset"], q=query) for query, hit in hits
        ],
        "Facts": [partial(ask, "kept", "kept")],
        "A fact": [partial(ask, "get", "claims", id="service.s1.port")],
        "Inbox: disputes": [partial(ask, "disputes", "disputes")],
        "Recall": [partial(ask, "recalled", "turns")],
        "Activity": [partial(ask, "activity", "days")],
        "Doctor: quick checks": [partial(ask, "health", "sessions")],
        "Inbox: garden": [partial(ask, "awaiting", "items")],
        "Activity: trends and graph": [partial(ask, "reports", "graph")],
    }
    for name, each in calls.items():
        first = seconds_of(each[0])
        row = clock.row(name, cycle(each), TARGET)
        yield name, f"{row.value:.1f}", f"{row.p95:.1f}", row.met, f"{first * 1000:,.0f}", row.note


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="the folder with .claude and prompts.json; it is only read")
    history = parser.parse_args().history.resolve()
    asked = json.loads((history / "prompts.json").read_bytes())
    with scratch(COMMAND) as own:
        own.env["CLAUDE_CONFIG_DIR"] = str(history / ".claude")
        for extension in ("web", "garden", "associations"):
            own.run(extension, "enable")
        fill(own, asked)
        with subprocess.Popen(
            [*COMMAND, "web", "--json"], stdout=subprocess.PIPE, env=own.env, cwd=own.folder
        ) as child:
            try:
                assert child.stdout
                rows = list(measure(own, json.loads(child.stdout.readline())["url"], asked))
            finally:
                child.terminate()
    print(markdown(["Request", "x python", "p95", "Met", "First, ms", "Note"], rows))
