"""A copy of Python, laid out like an Electron application, plays ZCode's processes."""

import os
import shutil
import subprocess
import sys

import pytest

from companion.system import zcode_processes
from companion.system.logout import Logout
from companion.system.zcode_processes import Finder
from tests.support.user import eventually

WAIT = "import time; print(flush=True); time.sleep(600)"
# As when its title has replaced its arguments: only a child names the port. It listens on another port too.
LISTEN = f"""
import socket, subprocess, sys, time
other, debug = socket.create_server(("127.0.0.1", 0)), socket.create_server(("127.0.0.1", 0))
port = debug.getsockname()[1]
flag = "--remote-" + f"debugging-port={{port}}"
subprocess.Popen([sys.argv[1], "-c", {WAIT!r}, "--ty" + "pe=renderer", flag], stdout=-1).stdout.readline()
print(port, flush=True)
time.sleep(600)
"""


def installed(user, name="zcode", *, is_electron=True):
    program = user.home / "apps" / name
    program.parent.mkdir(exist_ok=True)
    shutil.copy(os.path.realpath(sys.executable), program)
    if is_electron:
        user.write("apps/resources/app.asar", "")
    return program


@pytest.fixture
def run(user):
    started = []

    def run(program, code, *arguments, **env):
        env = user.env | {"PYTHONHOME": sys.base_prefix, "LD_LIBRARY_PATH": f"{sys.base_prefix}/lib"} | env
        started.append(subprocess.Popen([program, "-c", code, *arguments], env=env, stdout=subprocess.PIPE))
        return started[-1].pid, started[-1].stdout.readline().strip()

    yield run
    for process in started:
        with process:
            process.kill()


@pytest.mark.parametrize(
    ("name", "is_electron", "arguments", "env", "expected"),
    [
        ("zcode", True, [], {}, True),
        ("ZCode Preview", True, [], {}, True),
        ("zcode", False, [], {}, False),  # the command-line client
        ("zcode-advisor", True, [], {}, False),
        ("zcode", True, ["--type=gpu-process"], {}, False),
        ("zcode", True, ["zcode.cjs", "app-server", "--stdio"], {}, False),
        ("zcode", True, [], {"ELECTRON_RUN_AS_NODE": "1"}, False),
        ("zcode", True, [], {"HOME": "/nonexistent"}, False),
    ],
)
def test_only_the_application_itself_is_zcode(user, run, name, is_electron, arguments, env, expected):
    pid, _ = run(installed(user, name, is_electron=is_electron), WAIT, *arguments, **env)
    found = Finder(None).find()
    assert (found and found.identity.pid) == (pid if expected else None)


def test_a_configured_executable_is_zcode_by_any_name(user, run):
    program = installed(user, "renamed", is_electron=False)
    pid, _ = run(program, WAIT)
    assert Finder(program).find().identity.pid == pid


def test_the_port_is_read_from_a_renderer(user, run):
    program = installed(user)
    _, port = run(program, LISTEN, program)
    assert Finder(None).find().port == int(port)


def test_the_port_of_a_browser_that_the_agent_started_is_not_zcodes(user, run):
    run(installed(user), LISTEN, os.path.realpath(sys.executable))
    assert Finder(None).find().port is None


def test_a_port_that_it_asked_for_but_does_not_hold_is_none(user, run, monkeypatch):
    _, held = run(sys.executable, LISTEN, sys.executable)
    run(installed(user), WAIT, f"--remote-debugging-port={int(held)}")
    finder = Finder(None)
    assert (finder.find().port, finder.find().is_starting) == (None, True)
    monkeypatch.setattr(zcode_processes, "STARTING_SECONDS", 0)
    assert (finder.find().port, finder.find().is_starting) == (None, False)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("@zcodedesktop-updater/pending/installer", True),
        ("dev.zcode.app.ShipIt/ShipIt", True),
        ("ZCode-4.0.1.exe", True),
        ("other-updater/pending/installer", False),
        ("ZCode-Advisor-1.0.0.exe", False),
    ],
)
def test_an_update_is_known_by_its_installer(user, path, expected):
    installer = user.write(path, "")
    shutil.copy(shutil.which("sleep"), installer)
    with subprocess.Popen([installer, "600"]) as process:
        eventually(lambda: zcode_processes.is_updating() == expected)
        process.kill()
    assert not zcode_processes.is_updating()


@pytest.mark.parametrize(
    ("file", "content", "expected"),
    [("systemd/users/{}", "STATE=active", False), ("systemd/users/{}", "STATE=closing", True), ("nologin", "", True)],
)
def test_a_logout_is_read_from_systemd(user, file, content, expected):
    logout = Logout(user.home)
    assert not logout.has_begun()
    user.write(file.format(os.getuid()), content)
    assert logout.has_begun() == expected
