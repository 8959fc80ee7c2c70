"""The real windows, on a screen of the test's own, and the browser in their place."""

import asyncio
import os
import re
import subprocess

import pytest

from companion.desktop import dialog
from tests.support.chromium import Chromium
from tests.support.panel import Panel, SettingsPage, over_socket, saved
from tests.support.user import eventually


def command_lines(user):
    return [" ".join(process.info["cmdline"]) for process in user.processes()]


def window_processes(user):
    return [line for line in command_lines(user) if line.endswith("panel --window")]


def state():
    return over_socket("window-state")["result"]


def test_the_window_opens_and_saves_a_setting_by_keyboard(user, screen):
    assert user.run("panel").stdout == "The settings window is open.\n"

    def set_the_daily_budget():
        screen.click_corner(left=True)
        screen.press(*["Tab"] * 7, "Return")  # to Budgets
        screen.click_corner(left=True)
        screen.press(*["Tab"] * 11, "ctrl+a", *"12345", "Return")
        return saved(user)

    assert eventually(set_the_daily_budget, 60) == {"maxTokensPerDay": 12345}
    assert not [line for line in command_lines(user) if Panel(user).token in line or "127.0.0.1" in line]


def test_there_is_only_ever_one_window_and_it_follows_a_new_controller(user, screen):
    Panel(user)
    assert over_socket("open-window") == {"result": {"messages": []}}
    (window,) = screen.windows()
    over_socket("open-window")
    user.run("panel")
    assert (screen.windows(), len(window_processes(user))) == ([window], 1)

    user.run("stop")
    Panel(user)
    eventually(lambda: state() == {"window": True, "page": True})
    assert screen.windows() == [window]

    subprocess.run([*user.command, "panel", "--window"], env=user.env, timeout=60, check=True)  # one that lost a race
    assert screen.windows() == [window]

    screen.do("windowkill", window)
    eventually(lambda: state() == {"window": False, "page": False} and not window_processes(user))


@pytest.mark.parametrize(("key", "chosen"), [("Return", 0), (None, 1), ("Escape", None)])
async def test_a_dialog_gives_the_choice(screen, key, chosen):
    asking = asyncio.create_task(dialog.ask("要重启 ZCode 吗？\n--<b>$5</b>", ["重启", "Not now"]))
    async with asyncio.timeout(90):
        await asyncio.to_thread(eventually, screen.windows, 60)
        while not (await asyncio.wait([asking], timeout=1))[0]:
            screen.press(key) if key else screen.click_corner(left=False)
    assert asking.result() == chosen


async def test_a_cancelled_dialog_closes(screen):
    asking = asyncio.create_task(dialog.ask("Restart?", ["Yes"]))
    await asyncio.to_thread(eventually, screen.windows, 60)
    asking.cancel()
    await asyncio.to_thread(eventually, lambda: not screen.windows())


def test_a_dialog_shows_text_as_text():
    page = dialog.page("<script>$style</script>", ['"><img>'])
    assert "&lt;script&gt;$style&lt;/script&gt;" in page
    assert "<img>" not in page


async def test_with_no_screen_a_dialog_has_no_answer():
    assert await dialog.ask("Restart?", ["Yes"]) is None


def test_with_no_screen_the_link_is_printed(user):
    link = user.run("panel").stdout.split()[-1]
    assert link.startswith(Panel(user).url + "/#")
    assert over_socket("open-window")["error"]["code"] == "no_window"
    with Chromium(user.home / "profile", link) as browser:
        SettingsPage(browser).sees("Instant checks only")


def test_with_no_web_view_the_browser_gets_a_private_file_and_no_code(user):
    asked, browser = user.home / "asked", user.write("browser", '#!/bin/sh\necho "$@" >> "$HOME/asked"\n')
    browser.chmod(0o755)
    # GTK finds no such display, or is not installed; either way there is no web view.
    env = user.env | {"WAYLAND_DISPLAY": str(user.home / "none"), "GDK_BACKEND": "wayland", "BROWSER": str(browser)}
    with subprocess.Popen([*user.command, "panel"], env=env, stdout=subprocess.PIPE, text=True) as command:
        address = eventually(lambda: asked.exists() and asked.read_text().strip(), 60)
        assert re.fullmatch(r"file:///\S+/\.zcode/advisor/run/panel\.html", address)
        assert os.stat(user.home / ".zcode/advisor/run/panel.html").st_mode & 0o077 == 0
        with Chromium(user.home / "profile", address) as chromium:
            SettingsPage(chromium).sees("Instant checks only")
            assert command.stdout.read() == "The settings are open in your browser.\n"
            assert user.run("panel", env=env).stdout == "The settings are open in your browser.\n"
    assert asked.read_text().split() == [address]
