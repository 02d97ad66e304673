"""How many labelled changes of mind the garden finds, and what a scan costs: python -m bench.garden FILE"""

import gzip
import json
import time
from collections import Counter
from pathlib import Path

from bench import histories
from bench.product import Failed, Json, Product, markdown, options, scratch
from bench.transcripts import Transcript, Turn

KINDS = ("knowledge_update", "contradiction_resolution")
FIRST = 30


def reach(product: Product, history: histories.History, kinds: list[str]) -> Counter[str]:
    """A question marks a pair if two or more of its evidence messages are the person's. Any two count as its ends."""
    for session in sorted({message.session for message in history.messages}):
        turns = [Turn(one.role, one.text, one.at) for one in history.messages if one.session == session]
        Transcript(product.transcripts, product.folder, str(session)).append(turns)
    product.run("garden", "enable")
    offered = json.loads(product.run("garden", "scan", "--limit", str(FIRST), "--json"))["candidates"]
    counts = Counter[str]()
    with product.serving() as server:
        for question, kind in zip(history.questions, kinds, strict=True):
            ends = {message.at for message in question.evidence if message.role == "user"}
            if kind in KINDS and len(ends) > 1:
                timeline = server.call("garden_trace", topic=question.text)["timeline"]
                counts["pairs"] += 1
                counts["trace"] += len(ends & {histories.utc(one["at"]) for one in timeline}) > 1
                counts["scan"] += any(
                    {histories.utc(pair[end]["at"]) for end in ("earlier", "later")} <= ends for pair in offered
                )
    return counts


def cost(product: Product, transcripts: Path) -> Json:
    product.env["CLAUDE_CONFIG_DIR"] = str(transcripts.resolve())
    product.run("garden", "enable")
    steps = {
        "first index": "index",
        "first scan": "garden scan",
        "next scan": "garden scan",
        "trace": "garden trace db",
    }
    found: Json = {}
    for name, command in steps.items():
        started = time.perf_counter()
        answer = json.loads(product.run(*command.split(), "--json"))
        found[f"{name}, seconds"] = round(time.perf_counter() - started, 1)
        found |= {count: answer[count] for count in ("statements", "compared") if count in answer}
    return found


def main() -> None:
    parser = options(__doc__, ("reach", "cost"))
    parser.add_argument("file", type=Path, help="labelled histories, whose questions have a kind")
    parser.add_argument("--large", type=Path, metavar="FOLDER", help="for cost: a .claude folder, which is only read")
    given = parser.parse_args()
    figures: Json = {}
    if "reach" in given.only:
        loaded, total = histories.load(given.file), Counter[str]()
        lines = filter(bytes.strip, gzip.decompress(given.file.read_bytes()).splitlines())
        for history, line in zip(loaded, lines, strict=True):
            with scratch(given.command) as product:
                total += reach(product, history, [one.get("kind") for one in json.loads(line)["questions"]])
        if not total["pairs"]:
            raise Failed(f"{given.file} has no question of the kinds {' and '.join(KINDS)} that marks a pair")
        figures |= {"pairs": total["pairs"]} | {job: round(total[job] / total["pairs"], 2) for job in ("trace", "scan")}
    if "cost" in given.only and given.large:
        with scratch(given.command) as product:
            figures |= cost(product, given.large)
    print(json.dumps(figures) if given.json else markdown(("Measure", "Figure"), list(figures.items())))


if __name__ == "__main__":
    main()
