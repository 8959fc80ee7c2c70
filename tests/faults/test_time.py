"""Sleep, a frozen controller, and a clock that jumps."""

import subprocess
import sys
import threading
import time

import pytest

from companion.controller.clock import WaryClock
from tests.faults import harm
from tests.support.advised import CONCERN
from tests.support.machine import program
from tests.support.models import Reply
from tests.support.user import eventually
from tests.support.zcode import ZCode

HOUR, DAY = 3600, 24 * 3600
# It would otherwise prune once an hour.
HASTY = [
    sys.executable,
    "-c",
    "from companion.controller import service; service._TICK_SECONDS, service._PRUNE_EVERY_TICKS = 0.1, 1\n"
    "from companion.cli import main; main()",
]


class FakeClock:
    """The time of day for every process that has `env`."""

    def __init__(self, user):
        self._user = user
        asking = [program("faketime"), "-m", "now", "printenv", "LD_PRELOAD"]
        self.env = {
            "LD_PRELOAD": subprocess.check_output(asking, text=True).strip(),
            "FAKETIME_TIMESTAMP_FILE": str(self.set(0)),
            **dict.fromkeys(["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC"], "1"),
        }

    def set(self, days):
        return self._user.write("offset.new", f"{days:+}d").replace(self._user.home / "offset")


@pytest.mark.parametrize("days", [400, -400])
def test_a_jump_and_its_correction_leave_a_live_session_whole(advised, days):
    clock = FakeClock(advised.user)
    harm.serve(advised, HASTY, clock.env)
    session = advised.session(env=clock.env)
    for step, offset in enumerate([0, days, 0]):
        clock.set(offset)
        time.sleep(0.5)
        session.bash(f"step {step}")
    advised.model.script(CONCERN)
    advised.reviewed_turn(session)
    _, first, second, *_ = advised.journal(session)
    assert round((second["at"] - first["at"]) / DAY) == days
    assert harm.told(advised, session)[1:4] == ["step 0", "step 1", "step 2"]
    places = [advised.model.requests[-1].text.index(f"step {step}\n") for step in range(3)]
    assert places == sorted(places)
    assert CONCERN["note"] in session.prompt("Go on").context


def test_a_clock_set_back_neither_reorders_the_spool_nor_delays_a_start(advised):
    clock = FakeClock(advised.user)
    session = ZCode(advised.user, env=clock.env | {"NO_FAKE_STAT": "1"}).session()
    for attempt in range(1, 9):  # the pause after so many failures is five minutes
        advised.user.write(f".zcode/advisor/run/starts/{attempt}", "failed")
    session.bash("before")
    assert advised.user.processes() == []
    clock.set(-2)
    session.bash("after")
    assert eventually(lambda: len(told := harm.told(advised, session)) == 2 and told) == ["before", "after"]


def test_a_leap_is_believed_after_a_day_of_running():
    now = {"wall": 1000 * DAY, "running": 0}
    clock = WaryClock(lambda: now["wall"], lambda: now["running"])
    assert clock.read() == now["wall"]
    now["wall"] += 30 * DAY
    lags = []
    for _ in range(26):
        now = {name: value + HOUR for name, value in now.items()}
        lags.append(now["wall"] - clock.read())
    assert lags == [30 * DAY] * 24 + [0] * 2


@pytest.mark.parametrize(("timeout", "endings"), [(60_000, [{}]), (1000, [{}, {"llm_timeout": 1}])])
def test_a_review_that_sleep_cut_into_ends_counted(advised, timeout, endings):
    advised.user.configure(reviewTimeoutMs=timeout)
    first = harm.serve(advised)
    session = advised.session()
    advised.model.script(Reply(CONCERN, wait=(model_wakes := threading.Event())))
    advised.failing_turn(session)
    eventually(lambda: advised.model.requests)
    sleeper = harm.controller(advised)
    sleeper.suspend()
    time.sleep(2)
    sleeper.resume()
    model_wakes.set()
    advised.settle(session)
    record = harm.record(advised, session)
    assert record["dropped"] in endings
    assert (CONCERN["note"] in session.prompt("Go on").context) == bool(record["reviews"]) == (not record["dropped"])
    assert first.poll() is None


def test_a_frozen_controller_is_replaced_and_its_review_counted(advised):
    first = harm.serve(advised)
    session = advised.session()
    advised.model.script(Reply(wait=threading.Event()), CONCERN)
    advised.failing_turn(session)
    eventually(lambda: advised.model.requests)
    harm.controller(advised).suspend()
    assert session.prompt("Go on").seconds < 5
    assert session.bash("make").seconds < 5
    eventually(lambda: harm.told(advised, session)[3:] == ["Go on", "make"], 60)
    assert first.wait(5) == -9
    advised.reviewed_turn(session)
    assert CONCERN["note"] in session.prompt("And on").context
    assert harm.record(advised, session)["dropped"] == {"interrupted": 1}
