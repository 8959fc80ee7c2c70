import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from companion.system import paths
from companion.system.processes import Identity
from companion.system.relay import launch, recovery
from companion.transport import client, deploy, lifecycle, spool
from companion.transport.versions import is_newer
from tests.support.user import eventually
from tests.transport.installs import Install


def attempts():
    return sorted((paths.run_dir() / "starts").iterdir())


def age_attempts(seconds):
    for attempt in attempts():
        os.utime(attempt, (time.time() - seconds,) * 2)


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit"])
def test_hook_starts_a_clean_controller_and_waits_for_it(install, user, event):
    session = {"ZCODE_ADVISOR_MODEL": "m", "PYTHONPATH": "/x", "HTTPS_PROXY": "p", "PATH": "/project/bin"}
    assert install.hook(b"echo", event, env=session) == b"echo"
    seen = client.call({})
    assert set(seen["env"]) - {"__CF_USER_TEXT_ENCODING", "LC_CTYPE"} == {"HOME", "LANG", "PATH"}
    assert "/project/bin" not in seen["env"]["PATH"]
    assert os.path.samefile(seen["cwd"], user.home)
    assert os.getsid(client.running().pid) != os.getsid(0)
    assert install.wait_for("started")[0]["failures"] == 0


def test_events_during_a_slow_start_are_replayed_in_order_once(install, user):
    slow = user.write("slow", "")
    for number, event in enumerate(["PostToolUse", "Stop", "UserPromptSubmit"]):
        assert install.hook(b"echo %d" % number, event) == b""
    slow.unlink()
    eventually(client.running)
    install.hook(b"echo 3")
    assert [event["text"] for event in install.notes("event")] == [f"echo {number}" for number in range(4)]
    assert not spool.has_pending()


def test_ten_racing_hooks_start_one_controller(install):
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(install.hook, [b"%d" % number for number in range(10)]))
    assert sorted(int(event["text"]) for event in install.wait_for("event", 10)) == list(range(10))
    assert len(install.wait_for("started")) == 1


def test_of_racing_controllers_one_stays(install):
    racers = [subprocess.Popen(deploy.deployed_launch().argv) for _ in range(5)]
    eventually(lambda: [racer.poll() for racer in racers].count(0) == 4)
    [winner] = [racer for racer in racers if racer.poll() is None]
    assert client.running().pid == winner.pid
    assert client.stop_controller()
    assert winner.wait() == 0


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_dead_or_frozen_controller_is_replaced(install, fault):
    old = install.start()
    os.kill(old, fault)
    assert install.hook(b"echo") == b""
    assert [event["text"] for event in install.wait_for("event")] == ["echo"]
    assert client.running().pid != old
    assert Identity.of(old) is None


def test_failing_controller_is_retried_ever_more_rarely_and_counted(broken, user):
    broken.hook(event="UserPromptSubmit")
    began = time.monotonic()
    for _ in range(3):
        broken.hook(event="UserPromptSubmit")
    assert time.monotonic() - began < recovery.START_PATIENCE
    assert len(broken.notes("launched")) == 1
    for expected in (2, 2):
        age_attempts(launch.START_SECONDS + 1)
        broken.hook(event="UserPromptSubmit")
        assert len(attempts()) == expected
    (user.home / "broken").unlink()
    age_attempts(launch.MAX_PAUSE_SECONDS)
    assert broken.hook(b"echo", "UserPromptSubmit") == b"echo"
    assert broken.wait_for("started")[0]["failures"] == 2
    assert lifecycle.take_spawn_failures() == 0


@pytest.mark.parametrize(("version", "replaces"), [("0.9.0", False), (None, False), ("99.0.0", True)])
def test_only_a_newer_version_replaces_a_running_one(install, user, tmp_path, version, replaces):
    old = install.start()
    other = Install(user, tmp_path / "other", version or client.running().version)
    subprocess.Popen([other.python, "-I", "-m", "companion.controller"])
    other.wait_for("launched", 2)
    eventually(lambda: len(user.processes()) == 1)
    assert (eventually(client.running).pid != old) == replaces
    assert len(install.notes("stopped")) == replaces
    assert install.evaluate("deploy.is_current()")


def test_upgrade_in_place_takes_over_controller_and_relay(install):
    install.start()
    install.set_version("99.0.0")
    with (install.package / "bundled/plugin/relay/__init__.py").open("a") as source:
        source.write("# newer\n")
    eventually(lambda: install.hook() or len(install.notes("started")) == 2)
    assert client.running().version == "99.0.0"
    assert (paths.advisor_home() / "relay/__init__.py").read_text().endswith("# newer\n")


def test_claim_notices_a_deleted_run_folder_and_spares_its_successor(install):
    first = lifecycle.claim()
    assert first.is_intact()
    shutil.rmtree(paths.run_dir())
    assert not first.is_intact()
    pid = install.start()
    assert not first.is_intact()
    first.release()
    assert lifecycle.claim() is None
    assert client.stop_controller()
    assert Identity.of(pid) is None


def test_order_of_versions():
    rising = ["nonsense", "1.0.0.dev1", "1.0.0a1", "1.0.0rc2", "1.0.0rc10", "1.0.0", "1.0.0.post1", "1.9.0", "1.10.0"]
    for i, version in enumerate(rising):
        assert [is_newer(version, other) for other in rising] == [j < i for j in range(len(rising))]
