"""Off means off, and forgetting means gone."""

import threading

import pytest

from tests.support.advised import CONCERN, codes
from tests.support.models import Reply
from tests.support.user import eventually


def test_what_happens_while_off_is_never_stored_or_sent(advised):
    session = advised.session()
    session.stop("Shall I start?")
    assert "off for this session" in session.prompt("/advisor-off").context
    session.stop("It is off.")
    session.prompt("Look at the payroll")
    session.bash("cat payroll.csv", "payroll of the quarter")
    assert not advised.failing_turn(session, "All tests pass on the payroll.").continued
    session.prompt("/advisor-on")
    session.stop("It is on.")
    session.prompt("Back to the cart")
    advised.reviewed_turn(session)
    (request,) = advised.model.requests
    assert "payroll" not in request.text
    assert b"payroll" not in advised.stored_bytes()


@pytest.mark.parametrize("how", [["off"], ["off", "--all"], ["forget", "--all"]], ids=" ".join)
def test_a_switch_wins_over_a_review_in_flight(advised, how):
    release = threading.Event()
    advised.model.script(Reply(CONCERN, wait=release))
    session = advised.session()
    advised.failing_turn(session)
    eventually(lambda: advised.model.requests)
    advised.user.run(*how)
    release.set()
    if how[0] == "off":
        advised.user.run("on", *how[1:])
        assert advised.status(session)["dropped"] == {"interrupted": 1}
    assert session.prompt("Go on").context == ""
    assert advised.user.json("history") == []


def test_a_switch_holds_for_its_own_session_and_outlives_the_controller(advised):
    quiet, watched = advised.session(), advised.session()
    refused = advised.user.run("off", check=False)
    assert refused.returncode == 1
    assert quiet.id in refused.stderr
    assert watched.id in refused.stderr
    advised.user.run("off", "--session", quiet.id)
    advised.user.run("stop")
    for session in (watched, quiet):
        session.prompt("Go on")
        advised.reviewed_turn(session)
    assert [(view["enabled"], view["steps"]) for view in map(advised.status, (quiet, watched))] == [
        (False, 0),
        (True, 1),
    ]


@pytest.mark.parametrize(
    ("settings", "gate"), [({"startEnabled": False}, "off"), ({"excludeProjects": ["~/project"]}, "excluded")]
)
def test_a_session_can_be_off_from_its_start(advised, settings, gate):
    advised.user.configure(**settings)
    session = advised.session()
    advised.reviewed_turn(session)
    assert (advised.status(session)["gate"], advised.journal(session), advised.model.requests) == (gate, [], [])


def test_forget_erases_one_session_and_its_past_is_not_read_back(advised):
    advised.model.script(CONCERN)
    erased, kept = advised.session("Plan the surprise party"), advised.session()
    advised.reviewed_turn(erased)
    advised.user.run("forget", "--session", erased.id)
    assert b"surprise" not in advised.stored_bytes()
    assert CONCERN["note"].encode() not in advised.stored_bytes()
    assert [view["id"] for view in advised.user.json("status")["sessions"]] == [kept.id]
    erased.prompt("Go on")
    advised.reviewed_turn(erased)
    assert "surprise" not in advised.model.requests[-1].text


def test_switching_on_in_the_middle_of_a_turn_reviews_only_the_rest(advised):
    session = advised.session()
    session.prompt("/advisor-off")
    session.prompt("Look at the payroll")
    advised.user.run("on")
    session.bash("make", "built", say="The payroll is huge.")
    advised.reviewed_turn(session)
    (request,) = advised.model.requests
    assert "One test still fails." in request.text
    assert "payroll" not in request.text


@pytest.mark.parametrize("how", [["off"], ["off", "--all"], ["forget", "--all"]], ids=" ".join)
def test_review_sends_nothing_of_a_session_that_is_off(advised, how):
    session = advised.session()
    advised.user.run(*how)
    session.bash("make", "built")
    session.hooks = []
    session.stop()
    assert "nothing is sent" in advised.user.run("review", "--session", session.id).stderr
    assert advised.model.requests == []


def test_a_pause_outlasts_a_move_of_the_state_folder(advised):
    advised.session()
    advised.user.configure(stateDir="~/elsewhere")
    advised.user.run("off", "--all")
    assert "state_dir_changed" in codes(advised.user.json("status"))
    advised.user.run("stop")
    assert advised.user.json("status")["paused"]
