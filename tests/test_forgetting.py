import pytest
from support import Transcript, holding, run, run_json, tell

from agent_si import Refused
from agent_si.harnesses.callers import Callers

SAID = "the warehouse alarm is called xyzzyplugh these days"


def remember(cell, talk, quote=SAID, **options):
    witness = Callers().witness(talk.call(), "", cell.memory.transcript_roots)._replace(patience=0)
    return cell.remember("The alarm.", quote, conversation=witness, **options)


def session_of(cell, query):
    cell.index()
    return cell.search(query, side="history")["hits"][0]["id"]


def test_a_forgotten_fact_is_in_no_file_and_no_road_brings_it_back(cell):
    talk = Transcript().person(SAID).assistant("Noted.").person("now about the zebras")
    remember(cell, talk, key="alarm.name", value="xyzzyplugh")
    cell.index()
    assert len(holding(cell, "xyzzyplugh")) >= 4
    answer = cell.forget("alarm.name")
    assert answer["transcripts"] == [str(talk.path)] and not answer["still_held_by"]
    assert not holding(cell, "xyzzyplugh")
    fork = talk.fork()
    cell.index(rebuild=True)
    for conversation in (talk, fork):
        with pytest.raises(Refused, match="forgotten"):
            remember(cell, conversation)
    assert not holding(cell, "xyzzyplugh") and cell.search("zebras")["hits"]
    assert remember(cell, talk.person(SAID), key="alarm.name", value="xyzzyplugh")["status"] == "remembered"
    cell.index()
    assert len(cell.search("xyzzyplugh")["hits"]) == 2


def test_a_resolved_fact_goes_with_its_ruling(cell):
    tell(cell, SAID, key="alarm.name", value="xyzzyplugh")
    tell(cell, "we renamed the alarm to bell", key="alarm.name", value="bell")
    cell.resolve("alarm.name", "xyzzyplugh")
    cell.forget("alarm.name")
    assert not holding(cell, "xyzzyplugh") + holding(cell, "alarm")


@pytest.mark.parametrize("also", [False, True])
def test_what_else_holds_the_text_is_named_and_goes_only_when_asked(cell, also):
    talk = Transcript().person(SAID).assistant(f"So {SAID}, I see.").person("now about the zebras")
    remember(cell, talk, key="alarm.name", value="xyzzyplugh")
    note = remember(cell, talk)["record_id"]
    named = [f"note {note}", f"1 message in session {session_of(cell, 'zebras')}"]
    assert cell.forget("alarm.name", dry_run=True)["still_held_by"] == named
    assert cell.forget("alarm.name", also=also)["still_held_by"] == ([] if also else named)
    assert bool(holding(cell, "xyzzyplugh")) != also
    assert also or cell.get(note)["source_message"] == SAID


def test_a_forgotten_session_stays_gone_but_may_go_on(cell):
    talk = Transcript().person(SAID).assistant("xyzzyplugh it is")
    cell.forget(session_of(cell, "xyzzyplugh"))
    talk.fork()
    talk.person("now about the zebras")
    cell.index(rebuild=True)
    assert not holding(cell, "xyzzyplugh") and cell.search("zebras")["hits"]


def test_forgetting_a_fork_leaves_its_parent_whole(cell):
    Transcript().person(SAID).fork().person("now about the zebras")
    assert cell.forget(session_of(cell, "zebras"))["still_held_by"]
    assert cell.search("xyzzyplugh")["hits"] and not holding(cell, "zebra")


def test_forgetting_a_project_leaves_the_others(cell, home):
    remember(cell, Transcript().person(SAID), key="alarm.name", value="xyzzyplugh")
    Transcript(home / "zoo").person("now about the zebras")
    tell(cell, "I always want short answers", scope="global")
    assert run_json("forget", "--project", "--yes")["status"] == "forgotten"
    status = cell.index(rebuild=True)
    assert (status["facts"], status["notes"], status["sessions"]) == (0, 1, 1) and not holding(cell, "xyzzyplugh")


def test_an_interrupted_forgetting_is_finished_by_the_next_call(cell):
    from agent_si.forgetting import forget

    note = tell(cell, SAID)["record_id"]
    cell.close()
    forget(cell.memory, cell.project, note, "", also=False, dry_run=False)
    assert holding(cell, "xyzzyplugh")
    assert not run_json("search", "xyzzyplugh")["hits"] and not holding(cell, "xyzzyplugh")


def test_the_command_line_shows_what_will_go_and_does_not_act_unasked(cell):
    note = tell(cell, SAID)["record_id"]
    said = run("forget", note, ok=False).stderr
    assert note in said and "--yes" in said and cell.get(note)
    assert "sync remote" in run("forget", note, "--yes").stdout and not holding(cell, "xyzzyplugh")
