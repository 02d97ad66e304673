import json
import shlex
import shutil

import pytest
from support import Transcript, holding, run, run_json, tell

from agent_si import Cell, Refused, files
from agent_si.harnesses.callers import Callers

SAID = "the warehouse alarm is called xyzzyplugh these days"
FACT = {"key": "alarm.name", "value": "xyzzyplugh"}


def remember(cell, talk, quote=SAID, **options):
    witness = Callers().witness(talk.call(), "", cell.memory.transcript_roots)._replace(patience=0)
    return cell.remember("The alarm.", quote, conversation=witness, **options)


@pytest.mark.parametrize("what", ["fact", "note", "session", "project"])
def test_the_offer_can_be_taken_after_the_thing_itself_is_gone(cell, home, what):
    talk = Transcript().person(SAID).assistant("Noted: xyzzyplugh.").person("now about the zebras")
    remember(cell, talk, **FACT)
    note = remember(cell, talk, scope="global")["record_id"]
    Transcript(home / "zoo").person("what of the llamas?").assistant(f"You once said that {SAID}.")
    session = cell.index() and cell.search("zebras")["hits"][0]["id"]
    named = {"fact": ["alarm.name"], "note": [note], "session": [session], "project": ["--project"]}[what]
    offer = run("forget", *named, "--yes").stdout.split("`")[1]
    assert "forgotten already" in run("forget", *named, "--yes", ok=False).stderr and holding(cell, "xyzzyplugh")
    while offer:
        offer = run_json(*shlex.split(offer)[1:], "--yes").get("offer")
    cell.index(rebuild=True)
    assert not holding(cell, "xyzzyplugh") and cell.search("llamas")["hits"]


def test_a_rare_value_is_followed_and_an_everyday_one_or_another_fact_is_only_named(cell):
    tell(cell, SAID, **FACT)
    tell(cell, "we install all packages with pnpm", key="package.manager", value="pnpm")
    tell(cell, "the docs site is built by pnpm", key="docs.builder", value="pnpm")
    talk = Transcript().person("is xyzzyplugh armed?")
    for number in range(11):
        talk.assistant(f"running pnpm test {number}")
    cell.forget("alarm.name", also=True)
    answer = cell.forget("package.manager", also=True)
    assert "11 other messages, fact docs.builder" in answer["note"] and not holding(cell, "xyzzyplugh")
    assert cell.get("docs.builder") and cell.status()["messages"] == 11


def test_what_a_crash_left_of_the_text_goes_too(cell):
    talk = Transcript().person("now about the zebras").person(SAID)
    cell.index()
    (copy,) = cell.memory.catalog.copies.iterdir()
    copy.write_bytes(copy.read_bytes()[:-9])
    tell(cell, SAID)
    cell.brain.notes.path.unlink()
    remember(cell, talk, **FACT)
    files.append(cell.brain.claims.path, cell.brain.claims.content()[:-40])
    (cell.brain.folder / ".facts.jsonl.0123abcd.tmp").write_text(SAID, encoding="utf-8")
    assert cell.forget("alarm.name")["still_held_by"] == [f"a broken row in {cell.brain.claims.path} line 2"]
    assert holding(cell, "xyzzyplugh") == [cell.brain.claims.path]
    cell.forget("alarm.name", also=True)
    assert not holding(cell, "xyzzyplugh") and cell.search("zebras")["hits"]


def test_a_source_whose_row_was_never_written_goes_with_its_project(cell):
    remember(cell, Transcript().person(SAID))
    cell.brain.notes.path.unlink()
    cell.forget(project=".")
    assert not holding(cell, "xyzzyplugh")


def test_a_forgotten_projects_messages_cannot_be_quoted_for_a_global_note(cell):
    talk = Transcript().person(SAID)
    cell.forget(project=".")
    with pytest.raises(Refused, match="forgotten"):
        remember(cell, talk, scope="global")


def test_a_prompt_that_the_hook_was_holding_goes_too(cell):
    run("hook", "grok", stdin=json.dumps({"hookEventName": "user_prompt_submit", "sessionId": "s", "prompt": SAID}))
    assert holding(cell, "xyzzyplugh")
    cell.forget(tell(cell, SAID)["record_id"])
    assert not holding(cell, "xyzzyplugh")


def test_the_index_of_a_brain_that_has_moved_does_not_keep_the_text(cell, home):
    note = tell(cell, SAID)["record_id"]
    cell.index()
    shutil.move(cell.brain.folder, home / "moved")
    with Cell(overrides={"brain_dir": str(home / "moved")}) as moved:
        moved.forget(note)
    assert not holding(cell, "xyzzyplugh")


def test_a_session_copy_that_an_editor_saved_still_belongs_to_its_project(cell):
    talk = Transcript().person(SAID)
    cell.index()
    talk.path.unlink()
    (copy,) = cell.memory.catalog.copies.iterdir()
    copy.write_bytes(b"\xef\xbb\xbf\r\n# mine\r\n" + copy.read_bytes().replace(b"\n", b"\r\n"))
    cell.forget(project=".")
    assert not holding(cell, "xyzzyplugh")
