import os
import stat
import time

import pytest

from companion.system import paths
from companion.system.relay import recovery
from companion.transport import spool


def files():
    return sorted((paths.run_dir() / "spool").iterdir())


def payloads():
    return [event.request.payload for event in spool.pending()]


def test_events_wait_until_discarded(broken):
    assert not spool.has_pending()
    for payload in (b"1", b"2", b"3"):
        broken.hook(payload)
    next(spool.pending()).discard()
    assert payloads() == [b"2", b"3"]
    spool.clear()
    assert not spool.has_pending()


def test_spool_is_private_and_holds_no_key(broken, user):
    user.configure(apiKeyEnv="MINE")
    secrets = {"MINE": "hunter2-one", "ZCODE_ADVISOR_API_KEY": "hunter2-two", "ZCODE_HTTP_PROXY": "http://a:hunter2@b"}
    broken.hook(b"env: hunter2-one hunter2-two", env=secrets | {"CODEX_HOME": "/c"})
    [event] = spool.pending()
    assert (event.request.env, event.request.payload) == ({"CODEX_HOME": "/c"}, b"env: [redacted] [redacted]")
    assert b"hunter2" not in event.path.read_bytes()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (paths.run_dir(), event.path.parent, event.path)]
    assert modes == [0o700, 0o700, 0o600]


def test_oldest_events_make_room(broken):
    for mark in (b"a", b"b", b"c"):
        broken.hook(mark * 20 * 10**6)
    broken.hook(b"d" * recovery.MAX_SPOOL_BYTES)
    kept = [(event.request.payload[:1], event.request.oversized) for event in spool.pending()]
    assert kept == [(b"b", False), (b"c", False), (b"", True)]
    spool.clear()


@pytest.mark.parametrize("noticed_by", ["relay", "controller"])
def test_events_expire_after_a_day(broken, noticed_by):
    broken.hook(b"old")
    [old] = files()
    os.utime(old, (time.time() - recovery.MAX_SPOOL_SECONDS - 1,) * 2)
    if noticed_by == "relay":
        broken.hook(b"new")
    else:
        assert payloads() == []
    assert not old.exists()


def test_damaged_files_are_discarded_and_a_draft_is_left_to_its_writer(broken):
    broken.hook(b"good")
    [good] = files()
    content = good.read_bytes()
    for number, damaged in enumerate([b"", b"\xff" * 50, b"\0" * 50, content[:3], content[:-1]]):
        good.with_name(f"{number}.event").write_bytes(damaged)
    draft = good.with_name("draft")
    draft.write_bytes(content[:9])
    assert payloads() == [b"good"]
    assert files() == [good, draft]


def test_hook_is_silent_when_it_can_not_spool(broken, user):
    user.write(paths.run_dir(), "a file in place of the folder")
    assert broken.hook(event="UserPromptSubmit") == b""
    assert not spool.has_pending()
