"""The first index and recall on a made-up vault. Usage: python -m bench.vault_speed [--notes N] [--history DIR]

Homes with and without the vault take turns, so that a busy machine slows both. Half of the prompts are sentences of
notes, and half are about code. Without --project they come from a folder that has no history, so that recall without
the vault has nothing to rank: the worst case for the ratio.
"""

import argparse
import itertools
import json
import random
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from bench.product import Failed, Json, Product, Server, scratch
from bench.timing import cost_of, seconds_of

COMMAND = [sys.executable, "-m", "agent_si"]


def make_vault(root: Path, notes: int, chance: random.Random) -> list[str]:
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(20_000)]
    words[:0] = ["the", "of", "and", "to", "in", "test", "file", "code", "error", "build", "server", "user"]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def sentence() -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(8, 16))).capitalize() + "."

    prompts = []
    for number in range(notes):
        text = f"---\ntags: [{chance.choice(words)}]\ncreated: 2025-01-02\n---\n# Note {number}\n"
        for _ in range(3):
            prompts.append(sentence())
            text += f"\n## {chance.choice(words)}\n\n{prompts[-1]} {sentence()} {sentence()}\n\n"
            text += f"- {sentence()}\n- See [[Note {chance.randrange(notes)}]].\n"
        (folder := root / f"Folder {number % 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"Note {number}.md").write_text(text, encoding="utf-8")
    return chance.sample(prompts, 30)


def compared(name: str, asks: Sequence[Callable[[str], object]], prompts: Sequence[str]) -> Json:
    """`asks` are without and with the vault."""
    times = [[seconds_of(partial(ask, prompt)) for ask in asks] for prompt in prompts]
    without, with_vault = (median(column) * 1000 for column in zip(*times, strict=True))
    return {
        name: {
            "without, ms": round(without, 1),
            "with, ms": round(with_vault, 1),
            "ratio": round(with_vault / without, 2),
        }
    }


def search(server: Server, query: str) -> Json:
    return server.call("brain_search", query=query)


def measure(without: Product, with_vault: Product, notes: int, project: Path | None) -> Json:
    both, root = (without, with_vault), with_vault.home / "vault"
    of_notes = make_vault(root, notes, random.Random(1))
    of_code = [f"why does test {number} fail with an error in the build?" for number in range(30)]
    for product in both:
        product.run("index")
    seconds, cpu, megabytes = cost_of([*COMMAND, "vault", "init", str(root)], with_vault)
    python = [cost_of([sys.executable, "-c", "pass"], without) for _ in range(20)]
    index = {"s": seconds, "x python": seconds / median(cost[0] for cost in python), "MB": megabytes}
    index |= {"CPU s": cpu, "x python, by CPU": cpu / median(cost[1] for cost in python)}
    report = {"first index": {name: round(value, 1) for name, value in index.items()}}
    report |= compared(
        "hook", [partial(p.recall, folder=project or p.folder) for p in both], of_notes[:15] + of_code[:15]
    )
    with without.serving() as one, with_vault.serving() as other:
        recalls = [
            partial(server.recall, folder=project or p.folder) for server, p in zip((one, other), both, strict=True)
        ]
        if not all("- vault " in recalls[1](prompt) for prompt in of_notes[:5]):
            raise Failed("a note's own sentence did not recall it, so the times would mean nothing")
        report |= compared("server recall, of notes", recalls, of_notes * 3)
        report |= compared("server recall, of code", recalls, of_code * 3)
        searches = [partial(search, server) for server in (one, other)]
        return report | compared("server search", searches, of_notes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--history", type=Path, help="a folder that stands for ~/.claude; it is only read")
    parser.add_argument("--project", type=Path, help="a folder in which some of that history took place")
    given = parser.parse_args()
    with scratch(COMMAND) as first, scratch(COMMAND) as second:
        for each in (first, second) if given.history else ():
            each.env["CLAUDE_CONFIG_DIR"] = str(given.history.resolve())
        print(json.dumps(measure(first, second, given.notes, given.project), indent=1))
