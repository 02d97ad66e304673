"""How many labelled changes of mind the garden finds, and what a scan costs: python -m bench.garden FILE"""

import gzip
import json
import time
from collections import Counter
from datetime import datetime
from itertools import zip_longest
from pathlib import Path

from bench import histories
from bench.product import Failed, Json, Product, markdown, options, scratch
from bench.transcripts import Transcript, Turn

KINDS = ("knowledge_update", "contradiction_resolution")
FIRST = 30
SAMPLE = 50


def reach(product: Product, history: histories.History, kinds: list[str]) -> tuple[Counter[str], list[Json]]:
    """The counts, and the candidates. A question marks a pair if two or more of its evidence messages are the
    person's. Any two count as its ends, and so does any sentence of each."""
    for session in sorted({message.session for message in history.messages}):
        turns = [Turn(one.role, one.text, one.at) for one in history.messages if one.session == session]
        Transcript(product.transcripts, product.folder, str(session)).append(turns)
    product.run("garden", "enable")
    offered = json.loads(product.run("garden", "scan", "--limit", str(FIRST), "--json"))["candidates"]
    counts = Counter[str]()
    with product.serving() as server:
        for question, kind in zip(history.questions, kinds, strict=True):
            ends = {message.at for message in question.evidence if message.role == "user"}
            counts["questions"] += kind in KINDS
            if kind in KINDS and len(ends) > 1:
                traced = server.call("garden_trace", topic=question.text)
                counts["pairs"] += 1
                counts["in a trace's timeline"] += len(ends & {histories.utc(s["at"]) for s in traced["timeline"]}) > 1
                counts["among a trace's candidates"] += _paired(ends, traced["candidates"])
                counts[f"among a scan's first {FIRST}"] += _paired(ends, offered)
    return counts, offered


def _paired(ends: set[datetime], candidates: list[Json]) -> bool:
    return any({histories.utc(pair[end]["at"]) for end in ("earlier", "later")} <= ends for pair in candidates)


def cost(product: Product, large: Path) -> Json:
    roots = json.dumps([str(large.resolve() / "projects"), str(product.transcripts)])
    settings = f'extensions = ["garden", "associations"]\nsession_roots = {roots}\n'
    talk, found = Transcript(product.transcripts, product.folder, "new"), Json()
    talk.append([Turn("user", "The gateway port is 80.")])

    def timed(name: str, command: str) -> Json:
        started = time.perf_counter()
        answer = Json(json.loads(product.run(*command.split(), "--json")))
        found[f"{name}, seconds"] = round(time.perf_counter() - started, 2)
        return answer

    # Without associations at first, as its counting would lengthen the index and flatter the scan.
    (config := product.own / "config.toml").write_text(settings.replace(', "associations"', ""), encoding="utf-8")
    timed("first index", "index")
    first = timed("first scan", "garden scan")
    found |= {count: first[count] for count in ("statements", "compared")}
    timed("next scan", "garden scan")
    timed("trace", "garden trace db")
    config.write_text(settings, encoding="utf-8")
    product.run("index")
    product.run("desk")
    timed("desk", "desk")
    talk.append([Turn("user", "The gateway port is 81 now.")])
    timed("desk after a new message", "desk")
    return found


def main() -> None:
    parser = options(__doc__, ("reach", "cost"))
    parser.add_argument("file", type=Path, help="labelled histories, whose questions have a kind")
    parser.add_argument("--large", type=Path, metavar="FOLDER", help="for cost: a .claude folder, which is only read")
    parser.add_argument("--sample", type=Path, metavar="FILE", help=f"with reach: write {SAMPLE} candidates, to label")
    given = parser.parse_args()
    figures: Json = {}
    if "reach" in given.only:
        loaded, total, offered = histories.load(given.file), Counter[str](), []
        lines = filter(bytes.strip, gzip.decompress(given.file.read_bytes()).splitlines())
        for history, line in zip(loaded, lines, strict=True):
            with scratch(given.command) as product:
                counts, some = reach(product, history, [one.get("kind") for one in json.loads(line)["questions"]])
            total.update(counts)
            offered.append(some)
        if not total["pairs"]:
            raise Failed(f"{given.file} has no question of the kinds {' and '.join(KINDS)} that marks a pair")
        figures |= total
        if given.sample:  # every history's best, then every history's second, and so on
            sample = [one for rank in zip_longest(*offered) for one in rank if one][:SAMPLE]
            given.sample.write_text(json.dumps(sample, indent=1), encoding="utf-8")
    if "cost" in given.only and given.large:
        with scratch(given.command) as product:
            figures |= cost(product, given.large)
    print(json.dumps(figures) if given.json else markdown(("Measure", "Figure"), list(figures.items())))


if __name__ == "__main__":
    main()
