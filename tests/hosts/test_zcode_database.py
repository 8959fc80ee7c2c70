import contextlib
import json
import sqlite3

import pytest

from companion.core.messages import UserError
from companion.hosts.base import Origin
from companion.hosts.registry import HOSTS, find_session
from tests.support.zcode import ZCode

HOST = HOSTS["zcode"]


@pytest.fixture
def session(user):
    return ZCode(user).session()


def history(session, limit=10**6):
    return HOST.history(Origin(session.id), limit)


def gist(events):
    return [event.command if event.type == "call" else event.text for event in events]


def turn(session, name):
    session.prompt(f"ask {name}")
    session.stop(f"answer {name}")


def test_a_turn_has_words_calls_and_times_but_no_reasoning(session, user):
    session.prompt("修复测试")
    ran = session.bash("pytest", "1 failed", exit_code=1, say="Running them.", reasoning="hidden")
    session.stop("It fails.", reasoning="hidden")
    found = history(session)
    call = found.events[1]
    assert gist(found.events) == ["修复测试", "pytest", "It fails."]
    assert (call.say, call.output, call.exit_code, call.failed) == ("Running them.", "1 failed", 1, True)
    assert call.call_id == json.loads(ran.payloads[-1])["tool_use_id"]
    assert all(event.at > 1e9 for event in found.events)
    assert (found.cwd, found.cut) == (str(user.project), False)
    assert "hidden" not in found.model_dump_json()


def test_nothing_of_ours_and_nothing_synthetic_comes_back(session):
    session.prompt("ask")
    session.rows.reminder("tool_hook_context", "[advisor:concern] a note")
    session.tool("Bash", {"command": "denied"}, error="[advisor:todo] Update the list first.")
    session.stop("first")
    session.rows.reminder("hook_context", "Stop hook additional context: [advisor:concern] again")
    session.stop("second")
    session.prompt("/advisor-status")
    session.stop("The advisor is on.")
    session.compact("a summary")
    turn(session, "more")
    events = history(session).events
    assert gist(events) == ["ask", "first", "second", "ask more", "answer more"]
    assert [event.continued for event in events if event.type == "answer"] == [False, True, False]


@pytest.mark.parametrize(
    ("marks", "expected"),
    [({}, ["old"]), ({"synthetic": True}, []), ({"visibility": "model-only"}, []), ({"summary": {"body": "s"}}, [])],
)
def test_old_rows_without_semantics(session, marks, expected):
    session.rows.message({"role": "user"} | marks, {"type": "text", "text": "old"})
    assert gist(history(session).events) == expected


def test_parts_follow_their_block_index(session):
    state = {"status": "completed", "input": {"command": "make"}, "output": "Exit code 2\nno rule"}
    tool = {"type": "tool", "tool": "Bash", "callID": "c", "state": state, "blockIndex": 1}
    session.rows.message({"role": "assistant"}, tool, {"type": "text", "text": "Building.", "blockIndex": 0})
    (call,) = history(session).events
    assert (call.say, call.exit_code) == ("Building.", 2)


def test_a_step_in_progress_is_no_answer(session):
    session.prompt("ask")
    session.rows.step("About to run.", "", [("c1", "Bash", {"command": "sleep 9"})])
    session.rows.message({"role": "assistant"}, {"type": "text", "text": "Still stream"})
    assert gist(history(session).events) == ["ask"]


def test_rewinds(session):
    for name in "abc":
        turn(session, name)
    session.rewind(2)
    turn(session, "d")
    turn(session, "e")
    session.rewind()
    found = history(session)
    assert gist(found.events) == ["ask a", "answer a", "ask d", "answer d"]
    assert gist(found.rewound)[::2] == ["ask b", "ask c", "ask e"]


def test_a_rewind_in_the_older_form(session):
    for name in "abc":
        turn(session, name)
    revert = {"targetMessageID": session.rows.prompts[1], "createdMessageID": session.rows.prompts[2]}
    with session.rows.opened() as database:
        database.execute("update session set revert = ?", [json.dumps(revert)])
    assert gist(history(session).events)[::2] == ["ask a", "ask c"]


def test_the_limit_keeps_the_newest(session):
    for name in range(30):
        turn(session, name)
    found = history(session, limit=1000)
    assert found.cut
    assert 2 < len(found.events) < 12
    assert found.events[-1].text == "answer 29"


def test_a_missing_answer_is_completed(session):
    session.prompt("ask")
    hook = HOST.parse(session.stop("All done.", with_message=False).payloads[-1], {}, 0)
    assert HOST.is_incomplete(hook)
    assert HOST.complete(hook).event.text == "All done."


def test_parallel_calls_share_a_batch(session):
    results = [*session.parallel([("Glob", {}, "a"), ("Glob", {}, "b")]), session.bash("ls")]
    ids = [json.loads(result.payloads[-1])["tool_use_id"] for result in results]
    one, two, later, unknown = (HOST.batch_of(Origin(session.id), call_id) for call_id in [*ids, "call_"])
    assert one == two != later
    assert (bool(later), unknown) == (True, None)


@pytest.mark.parametrize("by", ["environment", "config"])
def test_a_moved_database(user, by):
    env = {"ZCODE_SESSION_DB_PATH": str(user.home / "else #1?" / "db.sqlite")}
    session = ZCode(user, env=env).session()
    turn(session, "a")
    if by == "config":
        user.write(".zcode/cli/config.json", {"storage": {"sessionDbPath": "~/else #1?/db.sqlite"}})
    assert gist(find_session(session.id, env if by == "environment" else {}).events) == ["ask a", "answer a"]


@pytest.mark.parametrize("fault", ["missing", "damaged", "locked"])
def test_an_unreadable_database_is_reported_and_harms_no_hook(session, fault):
    hook = HOST.parse(session.stop(with_message=False).payloads[-1], {}, 0)
    path = session.rows.path
    with contextlib.closing(sqlite3.connect(path)) as holder:
        if fault == "locked":
            holder.executescript("pragma locking_mode = exclusive; begin exclusive")
        elif fault == "damaged":
            path.write_bytes(b"not a database" * 100)
        else:
            path.unlink()
        with pytest.raises(UserError, match="Can't read ZCode's history"):
            history(session)
        assert HOST.complete(hook) == hook
        assert HOST.batch_of(hook.origin, "c") is None
    assert path.exists() == (fault != "missing")
