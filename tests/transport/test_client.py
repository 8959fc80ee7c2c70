import os
import signal
import subprocess
import sys

import psutil
import pytest

from companion import __version__
from companion.system.processes import Identity
from companion.transport import client
from companion.transport.address import address_file
from companion.transport.owner import write_owner


def test_without_a_controller():
    assert client.running() is None
    assert client.stop_controller() is False
    with pytest.raises(client.ControllerDown):
        client.call({})


@pytest.mark.parametrize("content", ["", "garbage", "99999999\0a\0b", "\0\0"])
def test_damaged_address_means_down(install, user, content):
    user.write(address_file(), content)
    assert client.running() is None
    assert install.hook(b"echo", "UserPromptSubmit") == b"echo"


def test_start_call_and_stop(install):
    pid = install.start()
    assert client.running() == client.ControllerInfo(pid, __version__)
    assert install.evaluate("client.start_controller()") is False
    request, updates = {"steps": 2, "text": "长" * 10**6}, []
    assert client.call(request, updates.append)["request"] == request
    assert updates == [{"step": 0}, {"step": 1}]
    assert client.stop_controller() is True
    assert Identity.of(pid) is None
    assert install.notes("stopped") == [{"kind": "stopped", "pid": pid}]


def test_start_that_fails_says_so(broken, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        broken.start()
    assert "ControllerDown: the controller exited with code 1" in capfd.readouterr().err


def test_controller_that_dies_during_a_call_is_down(install):
    install.start()
    with pytest.raises(client.ControllerDown):
        client.call({"crash": True})


def test_handler_learns_that_the_caller_left(install):
    def leave(update):
        raise BrokenPipeError  # the caller's own trouble, not the controller's

    install.start()
    with pytest.raises(BrokenPipeError):
        client.call({"steps": 1, "hang": True}, leave)
    assert install.wait_for("call closed")


def test_stop_catches_a_controller_that_a_hook_has_just_started(install):
    install.hook()
    assert client.stop_controller() is True
    assert len(install.notes("stopped")) == 1


def test_stop_kills_a_frozen_controller(install):
    pid = install.start()
    os.kill(pid, signal.SIGSTOP)
    assert client.stop_controller() is True
    assert Identity.of(pid) is None


def test_stop_spares_another_program_that_has_the_pid():
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as other:
        write_owner(Identity(other.pid, Identity.of(other.pid).started - 1))
        assert client.stop_controller() is False
        assert psutil.Process(other.pid).status() != psutil.STATUS_ZOMBIE
