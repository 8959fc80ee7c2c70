import os
import plistlib
import subprocess
import sys

import pytest
from PIL import Image

from companion.system import freedesktop
from companion.transport import client
from tests.support.machine import program
from tests.support.systems import Copy, Mac, operate
from tests.support.user import eventually

XDG_ENTRY = ".config/autostart/zcode-advisor.desktop"
MENU_ENTRY = ".local/share/applications/zcode-advisor.desktop"


def test_the_launch_agent_is_repeatable_and_reversible(user):
    mac = Mac(user)
    assert "does not start" in user.run("autostart", "status").stdout
    assert str(mac.plist) in user.run("autostart", "install").stdout
    job = mac.job()
    assert (job["Label"], job["RunAtLoad"], job["ThrottleInterval"]) == ("local.zcode.advisor", True, 30)
    assert job["KeepAlive"] == {"SuccessfulExit": False}
    assert job["ProgramArguments"][-6:] == [sys.executable, "-I", "-m", "companion", "launch", "--at-login"]
    assert mac.plist.stat().st_mode & 0o022 == 0  # launchd refuses a file that others can write

    user.run("autostart", "install")
    assert mac.job() == job
    assert "starts at login" in user.run("autostart", "status").stdout
    for _ in range(2):
        assert "does not start" in user.run("autostart", "uninstall").stdout
    assert not mac.plist.exists()
    assert mac.changes() == [f"enable {mac.job_name}"] * 2 + [f"bootout {mac.job_name}"]


@pytest.mark.parametrize("word", ["disabled", "true"])
def test_a_veto_by_launchctl_is_shown_and_lifted_only_on_request(user, word):
    Mac(user)
    user.run("autostart", "install")
    user.write("launchctl.disabled", f'disabled services = {{\n\t"local.zcode.advisor" => {word}\n}}\n')
    user.run("install")
    assert "switched off" in user.run("autostart", "status").stdout
    assert "starts at login" in user.run("autostart", "install").stdout


@pytest.mark.parametrize("content", ["", "<plist><dict>", "bplist00", "<plist><array/></plist>"])
def test_a_damaged_plist_is_replaced(user, content):
    mac = Mac(user)
    user.write(mac.plist, content)
    user.run("autostart", "install")
    assert mac.job()["RunAtLoad"]


@pytest.mark.parametrize("gone", ["to the Trash", "by pip uninstall"])
def test_the_launch_agent_is_silent_once_the_program_is_gone(user, gone):
    copy = Copy(user.home / "应用 & 'more'")
    mac = Mac(user, copy.python)
    user.run("install")
    user.run("autostart", "install")
    if gone == "to the Trash":
        copy.move(user.home / ".Trash/app")
    else:
        copy.package.rename(user.home / "removed")
    result = mac.log_in()
    assert (result.returncode, result.stdout, result.stderr, user.processes()) == (0, "", "", [])


def test_the_xdg_entry_is_valid_and_reversible(user):
    entry = user.home / XDG_ENTRY
    user.run("autostart", "install")
    subprocess.run([program("desktop-file-validate"), entry], check=True)
    assert " launch --at-login\n" in entry.read_text()
    user.run("autostart", "uninstall")
    assert not entry.exists()


@pytest.mark.parametrize("veto", ["Hidden=true", "X-GNOME-Autostart-enabled=false"])
def test_a_desktops_veto_outlasts_a_repair(user, veto):
    user.write(XDG_ENTRY, f"[Desktop Entry]\nExec=/old/place launch --at-login\n{veto}\nName=x\n")
    user.run("install")
    assert "/old/place" not in (user.home / XDG_ENTRY).read_text()
    assert "switched off" in user.run("autostart", "status").stdout
    assert "starts at login" in user.run("autostart", "install").stdout


@pytest.mark.parametrize("word", ["顾 问", "100%f", "$HOME `id`", 'a"b\\c', "it's;~*", "two\nlines"])
def test_a_desktop_passes_every_argument_as_it_is(user, word):
    recorder = user.write("record", '#!/bin/sh\nprintf %s "$1" > "$HOME/draft" && mv "$HOME/draft" "$HOME/seen"\n')
    recorder.chmod(0o755)
    (entry := user.home / "x.desktop").write_bytes(freedesktop.desktop_entry([str(recorder), word], "test"))
    subprocess.run([program("desktop-file-validate"), entry], check=True)
    subprocess.run([program("gio"), "launch", entry], check=True)
    eventually((user.home / "seen").exists)
    assert (user.home / "seen").read_text() == word


def test_the_switch_finds_the_entry_that_a_shell_made_in_a_moved_folder(user):
    entry = user.home / "elsewhere/autostart/zcode-advisor.desktop"
    user.run("autostart", "install", env={"XDG_CONFIG_HOME": str(user.home / "elsewhere")})
    client.start_controller()
    assert operate("autostart")["result"]["enabled"]
    for enabled in (False, True):
        view = operate("set-autostart", enabled=enabled)["result"]
        assert (view["enabled"], view["place"], entry.exists()) == (enabled, str(entry), enabled)


def test_a_folder_that_cannot_be_made_is_named(user):
    user.write(".config/autostart", "a file in the way")
    result = user.run("autostart", "install", check=False)
    assert (result.returncode, "Can't write" in result.stderr, ".config/autostart" in result.stderr) == (1, True, True)


def test_the_menu_entry_is_valid_and_an_installers_is_left(user):
    entry = user.home / MENU_ENTRY
    assert str(entry) in user.run("shortcut", "install").stdout
    subprocess.run([program("desktop-file-validate"), entry], check=True)
    assert entry.read_text().endswith(" launch\n")
    user.run("shortcut", "uninstall")
    assert not entry.exists()
    user.write(MENU_ENTRY, "[Desktop Entry]\nName=ZCode Advisor\n")
    assert "no shortcut" in user.run("shortcut", "uninstall").stdout
    assert entry.exists()


def test_the_mac_shortcut_is_an_app_that_runs_the_launcher(user):
    Mac(user)
    user.run("shortcut", "install")
    contents = user.home / "Applications/ZCode Advisor.app/Contents"
    info = plistlib.loads((contents / "Info.plist").read_bytes())
    with Image.open(contents / "Resources" / info["CFBundleIconFile"]) as icon:
        assert icon.format == "ICNS"
    subprocess.run([contents / "MacOS" / info["CFBundleExecutable"]], env=user.env, capture_output=True)
    assert client.running()
    user.run("shortcut", "uninstall")
    assert os.listdir(user.home / "Applications") == []


def test_the_mac_shortcut_never_replaces_or_removes_a_real_app(user):
    Mac(user)
    info = user.write("Applications/ZCode Advisor.app/Contents/Info.plist", "<plist/>")
    assert "shortcut_taken" in user.run("shortcut", "install", check=False).stderr
    user.run("uninstall", "--all")
    assert info.read_text() == "<plist/>"
