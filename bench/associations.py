"""Counting, related, trends and desk on a large history. Usage: python -m bench.associations HISTORY [--facts N]"""

import argparse
import json
import random
import sys
from pathlib import Path
from statistics import median

from bench.product import Failed, Json, Product, scratch
from bench.timing import cost_of

COMMAND = [sys.executable, "-m", "agent_si"]


def add_facts(product: Product, count: int, topics: list[str], chance: random.Random) -> None:
    words = [topic for topic in topics if topic.isalpha()]
    with (product.own / "brain" / "facts.jsonl").open("a", encoding="utf-8") as file:
        for _ in range(count):
            *key, value = chance.sample(words, 3)
            said = f"we set the {' '.join(key)} to {value}"
            row = {"key": ".".join(key), "value": value, "quote": said, "sentence": said, "at": "2026-06-01"}
            print(json.dumps(row), file=file)


def measure(product: Product, facts: int) -> Json:
    def cost(*arguments: str) -> list[float]:
        return list(cost_of([*COMMAND, *arguments], product))

    def ratios(*arguments: str, new_facts: int = 0) -> Json:
        runs = []
        for _ in range(5):
            if new_facts:
                add_facts(product, new_facts, topics, chance)
            runs.append([*cost(*arguments), *cost_of([sys.executable, "-c", "pass"], product)])
        wall, cpu, _, python, python_cpu, _ = map(median, zip(*runs, strict=True))
        return {"ms": round(wall * 1000), "x python": round(wall / python), "by CPU": round(cpu / python_cpu)}

    chance = random.Random(1)
    product.run("associations", "enable")
    first = {"first index": cost("status"), "counting": cost("index")}
    report: Json = {
        name: {"s": round(s, 1), "CPU s": round(cpu, 1), "MB": round(mb)} for name, (s, cpu, mb) in first.items()
    }
    topics = [
        one["topic"] for one in json.loads(product.run("associations", "graph", "--limit=500", "--json"))["topics"]
    ]
    add_facts(product, facts, topics, chance)
    product.run("desk")
    if not json.loads(product.run("related", topics[20], "--json"))["hits"]:
        raise Failed("related found nothing, so its time would mean nothing")
    report |= {"related": ratios("related", topics[20]), "related, the commonest topic": ratios("related", topics[0])}
    return report | {
        "trends": ratios("trends"),
        "desk": ratios("desk"),
        "desk, after a new fact": ratios("desk", new_facts=1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="a folder that stands for ~/.claude; it is only read")
    parser.add_argument("--facts", type=int, default=300)
    given = parser.parse_args()
    with scratch(COMMAND) as product:
        product.env["CLAUDE_CONFIG_DIR"] = str(given.history.resolve())
        print(json.dumps(measure(product, given.facts), indent=1))
