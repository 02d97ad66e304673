"""The first index and recall on a made-up vault. Usage: vault_speed.py [--notes 10000] [--history CLAUDE_CONFIG_DIR]

Recall is timed in a warm process, as the server does it, and as a whole `agent-si hook` process. Homes with and
without the vault take turns, so that a busy machine slows both.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from agent_si import Cell


def make_vault(root, notes, chance):
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(20_000)]
    words[:0] = ["the", "of", "and", "to", "in", "test", "file", "code", "error", "build", "server", "user"]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def sentence():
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


def timed(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def command(home, *arguments, stdin=""):
    environment = os.environ | {"AGENT_SI_HOME": str(home)}
    program = [sys.executable, "-m", "agent_si", *map(str, arguments)]
    return subprocess.run(program, input=stdin.encode(), env=environment, check=True, capture_output=True).stdout


def measure(scratch, notes):
    about_notes = make_vault(scratch / "vault", notes, random.Random(1))
    prompts = about_notes + [f"why does test {number} fail with an error in the build?" for number in range(30)]
    homes = {"without": scratch / "without", "with": scratch / "with"}
    for home in homes.values():
        command(home, "index")
    before = os.times()
    index = timed(command, homes["with"], "vault", "init", scratch / "vault")
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    python = median(timed(subprocess.run, [sys.executable, "-c", "pass"]) for _ in range(20))
    warm, hook, search = ({name: [] for name in homes} for _ in range(3))
    for number, prompt in enumerate(prompts[::2]):
        event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "session_id": f"h{number}"}
        for name, home in homes.items():
            hook[name].append(timed(command, home, "hook", "claude", stdin=json.dumps(event)))
    with Cell(home=homes["without"]) as without, Cell(home=homes["with"]) as with_vault:
        cells = {"without": without, "with": with_vault}
        for times, ask in (
            (warm, lambda cell, n: cell.recall(prompts[n], f"c{n}")),
            (search, lambda cell, n: cell.search(prompts[n])),
        ):
            for number, (name, cell) in itertools.product(range(len(prompts)), cells.items()):
                times[name].append(timed(ask, cell, number))
        recalled = sum("- vault " in with_vault.recall(prompt, "again") for prompt in about_notes)
    report = {"python -c pass, ms": python * 1000, "first index, s": index, "first index, CPU s": cpu}
    report |= {"first index, x python": index / python, "prompts from notes that recall a note, of 30": recalled}
    for what, times in (("warm recall", warm), ("hook", hook), ("warm search", search)):
        report |= {f"{what} {name}, ms": median(times[name]) * 1000 for name in homes}
    return {name: round(value, 1) for name, value in report.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--history", type=Path, help="a folder that stands for ~/.claude; it is only read")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        history = {"CLAUDE_CONFIG_DIR": str(given.history.resolve())} if given.history else {}
        kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        os.environ.clear()
        os.environ.update(kept | history, HOME=temporary, USERPROFILE=temporary, LANG="C.UTF-8")
        os.chdir(temporary)
        print(json.dumps(measure(Path(temporary), given.notes), indent=1))
