"""A scripted model fills a vault through the makers' own programs."""

import json

import pytest
from e2e.rig import HEADLESS

from agent_si.extensions.vault.sources import fingerprint

WRITTEN = "The staging database listens on port 5432 for the importer."
TYPED = "our staging database has moved to port 6543"
# The wiring approves no extension's tools, so these stand in for the person's approval.
APPROVED = {
    "claude": ["--allowedTools", "mcp__plugin_agent-si_brain"],
    "codex": ["-c", 'mcp_servers.agent-si.default_tools_approval_mode="approve"'],
    "grok": ["--allow", "MCPTool(agent-si__vault_ingest)", "--allow", "MCPTool(agent-si__vault_propose)"],
}


def propose(*operations):
    return {"tool": "vault_propose", "input": {"operations": operations}}


def port(value, quote, **more):
    claim = {"op": "add_claim", "note": "Servers", "text": f"Staging is on port {value}.", "quote": quote}
    return claim | {"key": "staging.db.port", "value": value, **more}


@pytest.mark.parametrize("harness", APPROVED)
def test_a_model_ingests_a_document_is_refused_an_invented_claim_and_raises_a_contest(rig, harness):
    (vault := rig.home / "notes").mkdir()
    (rig.project / "handbook.md").write_text(WRITTEN, encoding="utf-8")
    rig.agent_si("vault", "init", vault)
    source, prompt = f"sources/handbook-{fingerprint(WRITTEN.encode())}.md", f"File the handbook, but {TYPED}."
    steps = [
        {"tool": "vault_ingest", "input": {"path": "handbook.md"}},
        propose({"op": "create", "note": "Servers"}, port("5432", WRITTEN, source=source)),
        propose(port("9999", "the staging database will soon use port 9999", source=source)),
        propose(port("6543", TYPED)),
    ]
    turn = rig.turn(harness, prompt, steps, lambda: rig.run(*HEADLESS[harness], prompt, *APPROVED[harness]))
    ingested, filed, invented, contested = turn.results
    assert source in ingested and WRITTEN in ingested and '"filed":1' in filed
    assert "ERROR: agent-si: the quote is not in the source" in invented and '"contested":1' in contested

    note = (vault / "Servers.md").read_text(encoding="utf-8")
    assert "contested: true" in note and "9999" not in note
    [contest] = json.loads(rig.agent_si("vault", "contested", "--json").stdout)["contests"]
    assert [(claim["value"], claim["by"]) for claim in contest["claims"]] == [("5432", "model"), ("6543", "headless")]
    assert "[contested by" in rig.say(harness, "Which port is staging on?").context
