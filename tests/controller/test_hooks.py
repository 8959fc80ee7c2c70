"""Whatever goes wrong, the host is not hurt. The driver fails any hook that exits non-zero or prints nonsense."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.user import eventually
from tests.support.zcode import ZCode

EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop")
GARBAGE = (b"", b"\xff\xfe\x00 not JSON", b"[]", b'{"session_id": 5}', b"[" * 100_000, b"x" * 20 * 2**20)


def test_garbage_is_counted_and_the_session_goes_on(advised):
    session = advised.session()
    for event in EVENTS:
        for payload in GARBAGE:
            assert session.fire(event, stdin=payload).context == ""
    advised.reviewed_turn(session)
    assert advised.user.json("status")["dropped"]["bad_event"] >= len(EVENTS) * (len(GARBAGE) - 1)
    assert advised.status(session)["reviews"] == 1


def test_a_huge_result_is_journalled_with_its_ends(advised):
    session = advised.session()
    session.bash("cat build.log", "first line\n" + "compiling …\n" * 1_500_000 + "last line")
    (call,) = eventually(lambda: advised.journal(session)[1:])
    assert call["output"].startswith("first line")
    assert call["output"].endswith("last line")
    assert len(call["output"]) < 20_000


@pytest.mark.parametrize("locale", ["C", "zh_CN.GBK"])
def test_chinese_survives_any_locale(advised, locale):
    session = advised.session("请修复购物车 🛒", env={"LANG": locale, "LC_ALL": locale, "PYTHONUTF8": "0"})
    assert "这是建议" in advised.reviewed_turn(session, "测试全部通过。").context
    assert "请修复购物车 🛒" in advised.model.requests[0].text


def test_ten_racing_hooks_share_one_controller(advised):
    sessions = [ZCode(advised.user).session() for _ in range(10)]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda session: session.bash("make", "built"), sessions))
    eventually(lambda: all(advised.journal(session) for session in sessions))
    assert [process.pid for process in advised.user.processes()] == [advised.user.json("status")["controller"]["pid"]]


def test_events_of_a_downtime_are_replayed_in_order_once(advised):
    session = advised.session()
    advised.user.run("stop")
    for number in range(8):
        session.bash(f"step {number}")
    eventually(lambda: advised.user.json("status")["controller"])
    session.stop()
    advised.settle(session)
    commands = [event["command"] for event in advised.journal(session) if event["type"] == "call"]
    assert commands == [f"step {number}" for number in range(8)]
    assert os.listdir(advised.state_dir / "run/spool") == []


def test_after_an_uninstall_an_open_session_starts_and_spools_nothing(advised):
    session = advised.session()
    advised.user.run("uninstall")
    eventually(lambda: not advised.user.processes())
    session.prompt("Go on")
    advised.failing_turn(session, "All tests pass.")
    assert advised.user.processes() == []
    assert not list(advised.state_dir.glob("run/spool/*"))


def test_a_stop_without_the_answer_is_completed_from_the_history(advised):
    session = advised.session()
    session.bash("pytest", "1 failed in 0.1s", exit_code=1)
    assert session.stop("All tests pass.", with_message=False).continued
