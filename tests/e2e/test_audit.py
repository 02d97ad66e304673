"""The audit's read limits and its start, against the makers' own programs."""

import json
import re

import pytest
from audit.stores import audited, claude_memory, make, notes, numbered

NAMES = numbered(210, "topic")


@pytest.mark.parametrize("padding", [0, 180], ids=["lines", "bytes"])
def test_the_audit_reaches_exactly_the_rows_that_claude_code_loads(unwired, padding):
    rows = "".join(f"- [x]({name}.md) {'y' * padding}\n" for name in NAMES)
    index = f"---\nkind: index\n---\n\n<!--\nfor people\n-->\n{rows}"
    memory = make(claude_memory(unwired.home, unwired.project), notes(NAMES) | {"MEMORY.md": index})
    context = unwired.say("claude", "Hello there").context
    loaded = re.findall(r"(?m)^[> ]*- \[x\]\((\w+)", context)  # its warning also quotes the first row that it cut
    unseen = [f"{name}.md" for name in NAMES if name not in loaded]
    assert audited(memory)["orphans"] == unseen and 0 < len(unseen) < len(NAMES)


@pytest.mark.parametrize("harness", ["claude", "codex", "grok"])
def test_it_runs_when_a_conversation_starts_and_doctor_finds_its_receipt(rig, harness):
    memory = make(claude_memory(rig.home, rig.project), {"MEMORY.md": "Nothing linked.", "stray.md": ""})
    rig.agent_si("audit", "enable")
    assert ("1 orphan" in rig.say(harness, "Hello there").context) == (harness != "grok")
    (memory / "stray.md").unlink()
    assert "Memory audit" not in rig.say(harness, "Hello again").context
    findings = json.loads(rig.agent_si("doctor", "--json", check=False).stdout)["findings"]
    assert [finding["level"] for finding in findings if finding["text"].startswith("Audit")] == ["ok"]
