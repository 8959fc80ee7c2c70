"""The icon in a real system tray, and the launcher's windows, on a screen of the test's own."""

import subprocess
import sys

import psutil
import pytest
from PIL import ImageColor, ImageGrab

from companion.desktop import tray
from companion.transport import client
from tests.support.machine import program
from tests.support.systems import Copy, operate
from tests.support.user import eventually

ICON = (24, 24)


def running(user, last_word):
    return [process.pid for process in user.processes() if process.info["cmdline"][-1:] == [last_word]]


def log_in(user):
    user.configure(openZcodeAtLogin=False)
    user.run("install")
    user.run("launch", "--at-login")


@pytest.fixture
def light(user, screen):
    """Starts a tray, and returns a function that reads the icon's light off the screen."""
    place = ["--edge", "top", "--align", "left", "--widthtype", "request", "--height", "48"]

    def read():
        seen = {colour for _, colour in ImageGrab.grab((24, 24, 48, 48), xdisplay=user.env["DISPLAY"]).getcolors(576)}
        return next((name for name, colour in tray.COLOURS.items() if ImageColor.getrgb(colour) in seen), None)

    session_bus = [program("dbus-daemon"), "--session", "--nofork", "--print-address"]  # pystray's GTK icon needs one
    with subprocess.Popen(session_bus, env=user.env, stdout=subprocess.PIPE, text=True) as bus:
        user.env |= {"DBUS_SESSION_BUS_ADDRESS": bus.stdout.readline().strip(), "NO_AT_BRIDGE": "1"}
        with subprocess.Popen([program("trayer"), *place], env=user.env) as panel:
            yield read
            panel.terminate()
        bus.terminate()


def test_the_icon_shows_health_pauses_and_quits(advised, screen, light):
    def choose(*keys):
        screen.do("mousemove", *ICON, "click", 3, "sleep", 1, "key", "--delay", 100, *keys, "Return")

    user = advised.user
    log_in(user)
    eventually(lambda: light() == "grey", 60)
    advised.reviewed_turn(advised.session())
    eventually(lambda: light() == "green")

    choose("End", "Up")
    eventually(lambda: operate("glance")["result"]["paused"] and light() == "grey")
    choose("End", "Up")
    eventually(lambda: light() == "green")
    choose("End")
    eventually(lambda: not running(user, "tray"))
    assert client.running() is None


def test_a_click_opens_the_settings(user, screen, light):
    user.configure(locale="zh-CN")
    log_in(user)
    eventually(lambda: light() == "grey", 60)
    screen.do("mousemove", *ICON, "click", 1)
    eventually(lambda: operate("window-state")["result"]["window"], 60)


def test_there_is_one_icon_which_revives_a_crashed_controller_and_leaves_on_uninstall(user, light):
    log_in(user)
    eventually(light, 60)
    icons = running(user, "tray")
    user.run("launch", "--at-login")
    assert running(user, "tray") == icons

    crashed = client.running()
    psutil.Process(crashed.pid).kill()
    eventually(lambda: client.running() not in (None, crashed), 60)
    user.run("uninstall", "--all")
    eventually(lambda: not running(user, "tray"))
    assert client.running() is None


def test_a_newer_copy_takes_the_icon_over(user, light):
    log_in(user)
    eventually(light, 60)
    (old,) = running(user, "tray")
    user.command = Copy(user.home / "newer", "99.0.0").command
    user.run("launch", "--at-login")
    eventually(lambda: old not in running(user, "tray") and running(user, "tray") and light(), 60)


def test_a_screen_with_no_tray_is_harmless(advised, display):
    log_in(advised.user)
    advised.reviewed_turn(session := advised.session())
    assert advised.status(session)["reviews"] >= 1


@pytest.mark.parametrize("has_reviewer", [False, True])
def test_the_first_start_speaks_in_a_window_and_asks_for_a_reviewer(advised, screen, has_reviewer):
    user = advised.user
    if not has_reviewer:
        user.configure(zcodeProvider="", model="")
    user.write(".zcode/advisor-companion.json", {"zcodePath": "/nowhere"})

    def dialogs():
        return [p for p in user.processes() if "ZCode was not found" in " ".join(p.info["cmdline"])]

    with subprocess.Popen([*user.command, "launch"], env=user.env, stdout=subprocess.DEVNULL) as launcher:
        eventually(lambda: len(screen.windows()) == 2 - has_reviewer, 90)
        (dialog,) = dialogs()
        dialog.kill()
        assert launcher.wait(30) == 1
    assert operate("window-state")["result"]["window"] != has_reviewer


def test_the_controller_loads_nothing_of_the_icon():
    code = "import sys, companion.controller.service; sys.exit(bool({'PIL', 'pystray'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
