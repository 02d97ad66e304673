"""What the real harnesses wrote, through the real server."""

import pytest
from support import PROGRAM, Server, run_json

from bench import gate
from bench.product import Product


@pytest.fixture(autouse=True)
def laid_out(home):
    gate.lay_out(home)


@pytest.mark.parametrize("harness", gate.HARNESSES)
def test_exactly_what_was_typed_in_a_conversation_passes_its_gate(home, harness):
    offers = gate.offers(Product(PROGRAM, home), harness, distant=5)
    assert [offer for offer in offers if offer.accepted != offer.typed] == []
    assert len({offer.conversation for offer in offers if offer.typed}) >= 8
    assert len({offer.quote for offer in offers if not offer.typed}) >= 30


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
