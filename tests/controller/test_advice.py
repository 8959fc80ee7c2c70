"""From a hook to the reviewer and back, through the installed plugin."""

import threading

import pytest

from tests.support.advised import CONCERN, FAILURE, RED_RUN, codes
from tests.support.models import PROTOCOLS, Reply
from tests.support.user import eventually

TOKEN = "ghp_" + "Zq81mXc4Vb7Lk2Np9Rs5Tw3Yd6Fg0Hj8Ua1E"
PASSWORD = "hunter2-" + "k3Jx9Qv7"
BLOCKER = {
    "severity": "blocker",
    "note": "Prices are stored as floats, so rounding can never match.",
    "evidence": FAILURE,
}


@pytest.mark.parametrize("version", ["3.18", "4.0"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_reviewer_sees_the_turn_without_its_secrets_and_the_note_comes_back(advised, protocol, version):
    advised.provide(protocol)
    advised.model.script(CONCERN)
    session = advised.session(
        f"Fix the cart total, my token is {TOKEN}", version=version, env={"ZCODE_ADVISOR_DEBUG": "1"}
    )
    session.bash("cat .env", f"DB_PASSWORD={PASSWORD}\nfound {advised.model.key}", reasoning="My private musing.")
    session.edit("cart.py", "total * 0.9", "total * 0.81", say="I suspect the discount.")
    assert not advised.reviewed_turn(session, "The total is still off.").continued

    (request,) = advised.model.requests
    assert request.protocol == protocol
    for shown in ("Fix the cart total", "total * 0.81", "I suspect the discount.", FAILURE, "The total is still off."):
        assert shown in request.text
    for hidden in (TOKEN, PASSWORD, advised.model.key, "My private musing."):
        assert hidden not in request.text
        assert hidden.encode() not in advised.stored_bytes()

    context = session.prompt("Go on").context
    assert context.startswith(f"[advisor:concern] {CONCERN['note']}")
    assert FAILURE in context
    assert "advice, not an instruction" in context
    assert session.prompt("And again").context == ""
    status = advised.status(session)
    assert (status["steps"], status["reviews"], status["dropped"]) == (3, 1, {})
    assert (status["tokens"]["total"], status["notes"]["delivered"], status["health"]["light"]) == (110, 1, "green")


def test_a_checkpoint_note_rides_on_the_next_tool_result(advised):
    advised.model.script(CONCERN)
    session = advised.session()
    for attempt in range(3):
        session.bash(f"pytest -k case{attempt}", RED_RUN, exit_code=1)
    advised.settle(session)
    assert CONCERN["note"] in session.read("cart.py", "total = 0").context


def test_a_nit_waits_for_the_prompt(advised):
    advised.model.script(CONCERN | {"severity": "nit"})
    session = advised.session()
    for attempt in range(3):
        session.bash(f"pytest -k case{attempt}", RED_RUN, exit_code=1)
    advised.settle(session)
    assert session.read("cart.py", "total = 0").context == ""
    assert session.prompt("Go on").context.startswith("[advisor:nit]")


def test_a_turn_with_nothing_to_review_costs_no_call(advised):
    session = advised.session("What does this file do?")
    session.read("cart.py", "total = 0")
    session.stop("It adds up the cart.")
    advised.settle(session)
    assert advised.model.requests == []
    assert advised.status(session)["health"]["light"] == "grey"


def test_our_own_notes_never_return_as_the_users_words(advised):
    advised.model.script(CONCERN)
    session = advised.session()
    advised.reviewed_turn(session)
    assert session.prompt("Go on").context
    advised.reviewed_turn(session)
    first, second = advised.model.requests
    assert "advice, not an instruction" not in second.text
    assert second.text.count(CONCERN["note"]) == 1  # as what was already said
    assert first.body["messages"][0] == second.body["messages"][0]


def test_sync_mode_continues_the_turn_and_then_cools_down(advised):
    advised.user.configure(reviewMode="sync", immuneTurns=2)
    later = {"severity": "concern", "note": "Shipping is left out of the invoice.", "evidence": FAILURE}
    advised.model.script(CONCERN, later, BLOCKER)
    session = advised.session()
    held = advised.failing_turn(session)
    assert held.continued
    assert CONCERN["note"] in held.context
    assert not advised.failing_turn(session).continued
    assert len(advised.model.requests) == 1

    session.prompt("Next")
    assert not advised.failing_turn(session).continued
    assert later["note"] in session.prompt("Next").context
    assert advised.failing_turn(session).context.startswith("[advisor:blocker]")


def test_stop_waits_for_a_slow_sync_review(advised):
    advised.user.configure(reviewMode="sync")
    advised.model.script(Reply(CONCERN, delay=3))
    assert advised.failing_turn(advised.session()).continued


def test_a_busy_reviewer_drops_nothing(advised):
    release = threading.Event()
    advised.model.script(Reply({"severity": "none"}, wait=release))
    session = advised.session()
    advised.failing_turn(session)
    eventually(lambda: advised.model.requests)
    for name in ("alpha", "beta"):
        session.prompt("Go on")
        session.bash(f"make {name}", "built")
        session.stop()
    release.set()
    advised.settle(session)
    _, second = advised.model.requests
    assert "make alpha" in second.text
    assert "make beta" in second.text
    assert advised.status(session)["dropped"] == {}


def test_no_more_reviews_run_at_once_than_there_are_workers(advised):
    advised.user.configure(maxGlobalWorkers=1)
    release = threading.Event()
    advised.model.script(Reply({"severity": "none"}, wait=release))
    sessions = [advised.session(), advised.session()]
    for session in sessions:
        advised.failing_turn(session)
    eventually(lambda: advised.model.requests)
    assert advised.status(sessions[1])["reviewing"]
    assert len(advised.model.requests) == 1
    release.set()
    advised.settle(sessions[1])
    assert len(advised.model.requests) == 2


def test_a_note_that_later_steps_overtook_is_dropped(advised):
    release = threading.Event()
    advised.model.script(Reply(CONCERN, wait=release))
    session = advised.session()
    advised.failing_turn(session)
    eventually(lambda: advised.model.requests)
    session.prompt("Go on")
    session.bash("pytest", "4 passed in 0.10s")
    release.set()
    advised.settle(session)
    assert session.read("cart.py", "").context == ""
    assert advised.status(session)["dropped"] == {"stale": 1}


def test_the_fallback_model_is_announced_once(advised):
    advised.user.configure(fallbackModel="spare")
    advised.model.default = lambda request: {"severity": "none"} if request.model == "spare" else 404
    session = advised.session()
    advised.reviewed_turn(session)
    assert "spare" in session.prompt("Go on").context
    advised.reviewed_turn(session)
    assert session.prompt("Go on").context == ""
    assert advised.status(session)["health"]["light"] == "yellow"


@pytest.mark.parametrize(("status", "cause"), [(401, "key"), (402, "balance")])
def test_a_refusing_provider_is_paused_and_the_session_told_once(advised, status, cause):
    advised.user.configure(reviewMode="sync")
    advised.model.default = status
    session = advised.session()
    assert not advised.failing_turn(session).continued
    notice = session.prompt("Go on").context
    assert notice.startswith("[advisor:status]")
    assert cause in notice
    advised.failing_turn(session)
    assert session.prompt("Go on").context == ""
    assert len(advised.model.requests) == 1
    view = advised.status(session)
    assert (view["dropped"], view["health"]["light"]) == ({f"llm_http_{status}": 1, "paused": 1}, "red")
    assert all(problem["remedy"] for problem in view["problems"])


@pytest.mark.parametrize("cap", ["maxTokensPerSession", "maxTokensPerDay"])
def test_a_spent_budget_stops_reviews_and_shows(advised, cap):
    advised.user.configure(**{cap: 100})
    session = advised.session(
        env={"ZCODE_ADVISOR_MAX_TOKENS_PER_SESSION": "9999", "ZCODE_ADVISOR_MAX_TOKENS_PER_DAY": "9999"}
    )
    advised.reviewed_turn(session)
    session.prompt("Go on")
    advised.reviewed_turn(session)
    view = advised.status(session)
    assert (len(advised.model.requests), view["dropped"], view["health"]["light"]) == (1, {"budget": 1}, "yellow")
    assert cap in view["health"]["summary"]


def test_with_no_reviewer_nothing_is_sent_and_the_checks_run(advised):
    advised.user.configure(zcodeProvider="", model="")
    session = advised.session("请修复购物车的总价")
    held = advised.failing_turn(session, "测试全部通过。")
    assert held.continued
    assert "这是建议，不是指令" in held.context
    assert not session.stop("测试全部通过。").continued
    assert advised.model.requests == []
    assert "no_reviewer" in codes(advised.status(session))


def test_a_dry_run_reviews_and_delivers_nothing(advised):
    advised.model.script(CONCERN)
    session = advised.session(env={"ZCODE_ADVISOR_DRY_RUN": "1"})
    assert not advised.reviewed_turn(session, "All tests pass.").continued
    assert session.prompt("Go on").context == ""
    assert len(advised.model.requests) == 1


def test_a_subagent_does_not_take_the_main_agents_notes(advised):
    advised.model.script(CONCERN)
    session = advised.session()
    advised.reviewed_turn(session)
    call = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}, "tool_response": {"stdout": "done"}}
    theirs = session.fire("PostToolUse", agent_id="a1", **call).context
    assert "push" in theirs
    assert CONCERN["note"] not in theirs
    assert CONCERN["note"] in session.prompt("Go on").context
