"""`zcode-advisor` alone, with a script that starts Chromium in the place of ZCode's executable."""

import contextlib
import os
import pty
import shutil
import socket
import subprocess
import time

import psutil
import pytest

from tests.support.advised import codes
from tests.support.badges import Badge
from tests.support.chromium import Debugger, end_chromium, free_port, zcode_executable
from tests.support.user import eventually

LONGER_THAN_A_TAKE_OVER = 8  # nothing marks the moment at which a restart has not happened


class Application(contextlib.ExitStack):
    def __init__(self, user):
        super().__init__()
        self.user, self.port = user, free_port()
        self.folder = user.home / "ZCode app"
        self.executable = zcode_executable(self.folder)
        user.write(".zcode/advisor-companion.json", {"zcodePath": str(self.folder), "port": str(self.port)})
        self.callback(end_chromium, self.folder / "profile")
        self.callback(user.end_processes)

    @property
    def starts(self):
        return [line.strip() for line in (self.folder / "starts").read_text().splitlines()]

    def open_by_hand(self, *flags):
        process = subprocess.Popen([self.executable, *flags], env=self.user.env, stderr=subprocess.DEVNULL)
        self.enter_context(process)
        self.callback(process.kill)
        eventually(lambda: psutil.Process(process.pid).children())
        return process

    def process(self):
        return next((one for one in self.user.processes() if one.info["name"] == "zcode"), None)

    def quit(self):
        self.process().terminate()
        eventually(lambda: not self.process())

    def badge(self, port=None):
        badge = Badge(self.enter_context(Debugger(port or self.port)).page("index.html"))
        badge.shows(state="draft")
        return badge

    def is_left_alone(self):
        starts = self.starts
        time.sleep(LONGER_THAN_A_TAKE_OVER)
        return self.starts == starts


@pytest.fixture
def zcode(user):
    with Application(user) as application:
        yield application


def problems(user):
    return codes(user.json("status"))


def answered(user, answer):
    """Run the command in a terminal."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(user.command, env=user.env, stdin=theirs, stdout=theirs, stderr=theirs) as command:
        os.close(theirs)
        os.write(ours, f"{answer}\n".encode())
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert command.returncode == 0, shown
    return shown.decode()


def test_it_launches_once_and_zcode_outlives_it(user, zcode):
    user.configure(takeOver=True)
    assert f"127.0.0.1:{zcode.port}" in user.run(env={"ELECTRON_RUN_AS_NODE": "1", "EDITOR": "vi"}).stdout
    badge, process = zcode.badge(), zcode.process()
    assert process.environ()["EDITOR"] == "vi"
    assert os.getsid(process.pid) == process.pid
    controller = user.json("status")["controller"]

    assert "running already" in user.run().stdout
    assert user.json("status")["controller"] == controller
    user.run("stop")
    badge.shows(state="gone")
    assert "running already" in user.run().stdout
    badge.shows(state="draft")
    assert zcode.starts == [f"--remote-debugging-port={zcode.port}"]

    zcode.quit()
    assert zcode.is_left_alone()


def test_two_launches_at_once_start_one_zcode_on_a_port_that_is_free(user, zcode):
    user.run("install")
    with socket.create_server(("127.0.0.1", zcode.port)) as taken:
        launches = [subprocess.Popen(user.command, env=user.env, stdout=subprocess.DEVNULL) for _ in range(2)]
        assert [launch.wait() for launch in launches] == [0, 0]
        zcode.badge(int(zcode.starts[0].partition("=")[2]))
        assert len([start for start in zcode.starts if start]) == 1
        taken.setblocking(False)
        with pytest.raises(BlockingIOError):  # nothing has probed it
            taken.accept()


def test_a_controller_from_a_hook_attaches_but_starts_nothing(advised, zcode):
    advised.user.configure(takeOver=True)
    zcode.open_by_hand()
    advised.session()
    eventually(lambda: "no_debug_port" in problems(advised.user))
    zcode.quit()
    assert zcode.is_left_alone()
    assert advised.query("SELECT 1 FROM flags WHERE name = 'zcode_told'") == []
    zcode.open_by_hand(f"--remote-debugging-port={(port := free_port())}")
    zcode.badge(port)
    assert "no_debug_port" not in problems(advised.user)


def test_without_a_port_it_restarts_only_on_the_users_word(user, zcode):
    first = zcode.open_by_hand()
    assert "Checks and reviews go on" in user.run().stdout
    assert "Restart ZCode now" in answered(user, "")
    assert (first.poll(), zcode.starts) == (None, [""])
    assert "has been restarted" in answered(user, "y")
    zcode.badge()
    assert first.poll() is not None
    assert "no_debug_port" not in problems(user)


@pytest.mark.parametrize(("takes_over", "is_updating"), [(False, False), (True, True)])
def test_a_zcode_that_was_quit_stays_quit(user, zcode, takes_over, is_updating):
    user.configure(takeOver=takes_over)
    zcode.open_by_hand()
    user.run()
    if is_updating:
        installer = shutil.copy(shutil.which("sleep"), user.write("@zcodedesktop-updater/pending/installer", ""))
        process = zcode.enter_context(subprocess.Popen([installer, "600"]))
        zcode.callback(process.kill)
    zcode.quit()
    assert zcode.is_left_alone()


def test_take_over_happens_once(user, zcode):
    user.configure(takeOver=True)
    zcode.open_by_hand()
    user.run()
    zcode.process().terminate()
    zcode.badge()
    zcode.quit()
    assert zcode.is_left_alone()


def test_a_port_that_opens_late_is_still_found(user, zcode):
    waiting = f"while [ ! -e '{user.home}/go' ]; do sleep 0.2; done\necho"
    zcode.executable.write_text(zcode.executable.read_text().replace("echo", waiting, 1))
    assert "opened none" in user.run().stdout
    user.write("go", "")
    zcode.badge()
    assert "debug_port_refused" not in problems(user)


def test_without_a_terminal_a_window_asks_once(advised, screen, zcode):
    user = advised.user  # who has a reviewer, so that no settings window opens by itself
    zcode.open_by_hand()
    user.run()
    user.run()
    assert len(eventually(screen.windows, 60)) == 1
    eventually(lambda: screen.press("Escape") or not screen.windows(), 60)
    user.run("stop")
    subprocess.Popen([*user.command, "serve"], env=user.env, stdout=subprocess.DEVNULL)
    assert zcode.is_left_alone()
    assert not screen.windows()

    user.run()
    eventually(lambda: screen.press("Tab", "Tab", "Return") or len(zcode.starts) == 2, 60)
    zcode.badge().open().click("settings")
    eventually(screen.windows, 60)


def test_a_zcode_that_ignores_the_flag_is_never_restarted(user, zcode):
    user.configure(takeOver=True)
    zcode.executable.write_text(zcode.executable.read_text().replace('"$@"', ""))
    assert "opened none" in answered(user, "y")
    assert "debug_port_refused" in problems(user)
    zcode.quit()
    assert zcode.is_left_alone()
    assert len(zcode.starts) == 1


@pytest.mark.parametrize(
    ("script", "port", "cause"),
    [("#!/bin/sh\nexit 7", None, "exited with code 7"), ("no program", None, "did not start"), ("", "many", '"port"')],
)
def test_a_start_that_fails_says_why(user, zcode, script, port, cause):
    zcode.executable.write_text(script)
    user.write(".zcode/advisor-companion.json", {"zcodePath": str(zcode.executable), "port": port or zcode.port})
    result = user.run(check=False)
    assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (1, True, False)
