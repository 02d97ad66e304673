"""What the real harnesses wrote, through the real server. The labels in expected.json are model-labelled."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import SAMPLES, Server, run_json

EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())
GROK = json.loads((SAMPLES / "grok" / "expected.json").read_bytes())
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
CODEX_FORKS = {"3920f5d8224f": "520e6564b89d", "eca27f6d4520": "fa1789f8dae6"}
"""These inherit by reference, so the parent's messages are not listed under their own files."""


@pytest.fixture(autouse=True)
def laid_out(home):
    for harness in ("claude", "codex", "grok"):
        shutil.copytree(SAMPLES / harness, home / f".{harness}")


def typed_by_conversation():
    """{(harness, id): the messages typed there that were not taken back}"""
    typed = {}
    for name, file in EXPECTED["files"].items():
        if file["typed"]:
            texts = {message["text"] for message in file["typed"] if not message.get("withdrawn")}
            if pasted := [m for m in file["typed"] if "pasted" in m and name.startswith("codex")]:
                texts = texts - {pasted[0]["text"]} | {"Here is the supplier mail:"}  # its paste sits in between
            typed.setdefault((name.split("/")[0], re.search(UUID, name)[0]), set()).update(texts)
    by_ending = {id[-12:]: texts for (_, id), texts in typed.items()}
    for fork, parent in CODEX_FORKS.items():
        by_ending[fork] |= by_ending[parent]
    for id, session in GROK["sessions"].items():
        if session["human"]:
            kinds = ("human", "question_answers", "shell_commands", "builtin_commands")
            typed["grok", id] = {text for kind in kinds for text in session.get(kind, [])}
    return {conversation: {text for text in texts if len(text.split()) >= 5} for conversation, texts in typed.items()}


def untyped_quotes():
    """Five words around each string that only text from others holds, wherever it is in the files."""
    markers = [*EXPECTED["non_human_markers"], *GROK["never_human"]]
    texts = set()
    for path in SAMPLES.rglob("*.jsonl"):
        for line in path.read_text(encoding="utf-8").splitlines():
            json.loads(line, object_hook=lambda row: texts.update(v for v in row.values() if isinstance(v, str)))
    found = {marker: re.compile(rf"{re.escape(marker)}\S*(?:\s+\S*\w\S*){{0,5}}") for marker in markers}
    quotes = {
        max((m[0] for text in texts for m in found[marker].finditer(text)), key=len, default="") for marker in found
    }
    taken_back = {m["text"] for file in EXPECTED["files"].values() for m in file["typed"] if m.get("withdrawn")}
    rewound = {text for session in GROK["sessions"].values() for text in session.get("rewound", [])}
    return {quote[:600] for quote in quotes if len(quote.split()) >= 5} | taken_back | rewound


def passing(server, harness, id, quotes, home):
    meta = {"threadId": id} if harness == "codex" else None
    if harness == "claude":
        call = {"type": "call-started", "toolUseId": f"toolu_{id}"}
        with next(home.glob(f".claude/projects/*/{id}.jsonl")).open("a", encoding="utf-8") as file:
            file.write(json.dumps(call) + "\n")
        meta = {"claudecode/toolUseId": call["toolUseId"]}
    quotes = sorted(quotes)
    answers = server.call_many("brain_remember", [(meta, {"fact": "x", "quote": quote}) for quote in quotes])
    assert not [answer for answer in answers if "no transcript" in answer or "doctor" in answer]
    return {quote for quote, answer in zip(quotes, answers, strict=True) if isinstance(answer, dict)}


@pytest.mark.parametrize("harness", ["claude", "codex", "grok"])
def test_exactly_what_was_typed_in_a_conversation_passes_its_gate(home, harness):
    typed, paste = typed_by_conversation(), "line 3 of the supplier mail about late pallets"
    offered = untyped_quotes().union(*typed.values(), [paste])
    assert len(offered) > 90

    def check(id):
        with Server("grok-shell-agent-si", {"GROK_SESSION_ID": id} if harness == "grok" else {}) as server:
            passed, own = passing(server, harness, id, offered, home), typed[harness, id]
        assert own <= passed
        # Codex does not mark pastes, and one sample's sentence may be part of another's.
        allowed = " ".join([*own, paste * (harness == "codex")]).lower()
        assert [quote for quote in passed - own if quote.lower() not in allowed] == []

    with ThreadPoolExecutor(5) as pool:  # most of the time goes in waiting before refusals
        assert len(list(pool.map(check, [id for its_harness, id in typed if its_harness == harness]))) >= 8


def test_each_harness_is_searched_and_paged_alike_on_the_command_line_and_over_mcp():
    run_json("index")
    with Server() as server:
        for harness, query in (("claude", "bicycle courier"), ("codex", "shelves tidy"), ("grok", "ferry winter")):
            hits = run_json("search", query)["hits"]
            assert hits == server.call("brain_search", query=query)["hits"] and hits[0]["id"].startswith(harness)
            page = server.call("brain_get", id=hits[0]["id"], offset=hits[0]["offset"])
            assert page == run_json("get", hits[0]["id"], "--offset", str(hits[0]["offset"]))
            assert query.split()[0] in page["text"].splitlines()[0]
        for marker in ("MARK_RECALL", "MARK_SKILL_BODY", "MARK_PROJECT_RULES", "MARK_TOOL_RESULT"):
            assert not [hit for hit in server.call("brain_search", query=marker)["hits"] if marker in hit["snippet"]]
