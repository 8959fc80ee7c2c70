import os
import subprocess
import sys

import psutil

from companion.system import processes
from companion.system.processes import Identity

SLEEPER = [sys.executable, "-c", "import time; time.sleep(60)"]


def test_only_the_very_process_is_killed():
    child = subprocess.Popen(SLEEPER)
    identity = Identity.of(child.pid)
    Identity(child.pid, identity.started - 1).kill()
    assert identity.is_alive()
    assert child.poll() is None
    identity.kill()
    assert child.wait(10) != 0
    assert not identity.is_alive()


def test_detached_process_has_its_own_session_and_none_of_our_environment(user, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "x")
    child = processes.spawn_detached(SLEEPER, processes.clean_environment())
    assert os.getsid(child.pid) == child.pid
    assert set(psutil.Process(child.pid).environ()) == {"HOME", "LANG", "PATH"}
    assert os.path.samefile(psutil.Process(child.pid).cwd(), user.home)
    child.kill()
    child.wait()


def test_children_of_a_frozen_app_lose_its_library_paths(monkeypatch, tmp_path):
    monkeypatch.setenv("LD_LIBRARY_PATH", os.pathsep.join([str(tmp_path), "/opt/lib"]))
    monkeypatch.setenv("LD_LIBRARY_PATH_ORIG", "/opt/lib")
    monkeypatch.setenv("DYLD_LIBRARY_PATH", str(tmp_path / "lib"))
    monkeypatch.setenv("_PYI_ARCHIVE_FILE", "app")
    path = os.environ["PATH"]
    processes.keep_libraries_from_children(tmp_path)
    env = processes.inherited_environment()
    assert {name: env[name] for name in env if "LIBRARY" in name or "PYI" in name} == {"LD_LIBRARY_PATH": "/opt/lib"}
    assert env["PATH"] == path
