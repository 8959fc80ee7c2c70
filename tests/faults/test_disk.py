"""A disk that takes no more, or nothing at all. A limit on file size plays both, and binds root too."""

import contextlib
import resource
import threading

import pytest

from tests.faults import harm
from tests.support.advised import CONCERN, codes
from tests.support.models import Reply
from tests.support.user import eventually
from tests.support.zcode import ZCode

WITHOUT_DISK = ["/bin/sh", "-c", 'ulimit -S -f 0; exec "$@"', "sh"]
FIRST = "Please fix the total of the cart"


@contextlib.contextmanager
def controller_limited(advised, room="none"):
    """With "no more", files can be written over but the write-ahead log can't grow."""
    process = harm.controller(advised)
    size = 0 if room == "none" else (advised.state_dir / "advisor.sqlite-wal").stat().st_size + 100
    before = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    yield
    process.rlimit(resource.RLIMIT_FSIZE, before)


@contextlib.contextmanager
def hooks_limited(session):
    """And so is any controller that they start."""
    hooks, (shell, *words) = session.hooks, WITHOUT_DISK
    session.hooks = [
        (event, matcher, handler | {"command": shell, "args": [*words, handler["command"], *handler["args"]]}, plugin)
        for event, matcher, handler, plugin in hooks
    ]
    yield
    session.hooks = hooks


@pytest.fixture
def session(advised):
    harm.serve(advised)
    return advised.session()


@pytest.mark.parametrize("room", ["none", "no more"])
def test_events_wait_in_the_spool_and_status_says_why(advised, session, room):
    with controller_limited(advised, room):
        for number in range(3):
            assert session.bash(f"step {number}").context == ""
        assert "database_unusable" in codes(advised.user.json("status"))
        assert "disk has room" in session.prompt("/advisor-status").context
    session.prompt("Go on")
    eventually(lambda: not harm.spooled(advised))
    advised.reviewed_turn(session)
    assert harm.told(advised, session)[:5] == [FIRST, "step 0", "step 1", "step 2", "Go on"]
    status = advised.user.json("status")
    assert "database_unusable" not in codes(status)
    assert [(one["reviews"], one["dropped"]) for one in status["sessions"]] == [(1, {})]


def test_events_that_nobody_could_keep_are_counted_and_raise_no_false_alarm(advised, session):
    session.bash("pytest", "1 failed in 0.1s", exit_code=1)
    with controller_limited(advised), hooks_limited(session):
        session.bash("pytest", "1 passed in 0.1s")
        assert harm.spooled(advised) == []
    assert not session.stop("All tests pass.").continued
    assert harm.told(advised, session) == [FIRST, "pytest", "gap", "All tests pass."]
    assert harm.record(advised, session)["dropped"] == {"worker_error": 1}


def test_a_review_that_can_not_be_stored_is_counted(advised, session):
    advised.model.script(Reply(CONCERN, wait=(answer := threading.Event())))
    advised.failing_turn(session)
    eventually(lambda: advised.model.requests)
    with controller_limited(advised):
        answer.set()
        eventually(lambda: not advised.status(session)["reviewing"])
    session.prompt("Go on")
    advised.reviewed_turn(session)
    record = harm.record(advised, session)
    assert (record["reviews"], record["dropped"]) == (1, {"interrupted": 1})


def test_off_holds_at_once_and_keeps_events_out_of_the_spool(advised, session):
    with controller_limited(advised):
        session.prompt("/advisor-off")
        session.bash("cat diary", "private words")
        assert b"private words" not in advised.stored_bytes()
    eventually(lambda: not harm.spooled(advised))
    assert not harm.record(advised, session)["enabled"]


def test_a_start_without_a_disk_fails_clearly_and_the_next_one_works(advised, monkeypatch):
    session = ZCode(advised.user).session()
    with hooks_limited(session), monkeypatch.context() as patch:
        assert session.prompt("Lost").context + advised.failing_turn(session, "All tests pass.").context == ""
        eventually(lambda: not advised.user.processes())
        patch.setattr(advised.user, "command", [*WITHOUT_DISK, *advised.user.command])
        refused = advised.user.run("serve", check=False)
    assert refused.returncode == 1
    assert "File too large" in refused.stderr
    assert "Traceback" not in refused.stderr
    harm.skip_the_pause(advised)
    session.prompt("Kept")
    eventually(lambda: harm.told(advised, session) == ["Kept"])
