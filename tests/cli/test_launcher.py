import json
import os
import sqlite3
import types
from pathlib import Path

import pytest

from companion.hosts.registry import HOSTS
from companion.system import location
from companion.transport import client, deploy
from tests.support.advised import codes
from tests.support.chromium import end_chromium, free_port, zcode_executable
from tests.support.systems import Copy, Mac, operate
from tests.support.user import eventually
from tests.support.zcode import ZCode

CONFIG = ".zcode/cli/config.json"
SWITCHED_OFF = {"advisor-companion@inline": False}


@pytest.fixture
def zcode_starts(user, tmp_path):
    (folder := tmp_path / "zcode").mkdir()
    user.write(".zcode/advisor-companion.json", {"zcodePath": str(zcode_executable(folder)), "port": free_port()})
    yield lambda: (folder / "starts").read_text().splitlines() if (folder / "starts").exists() else []
    user.end_processes()
    end_chromium(folder / "profile")


def log(user):
    return (user.home / ".zcode/advisor/advisor.log").read_text(encoding="utf-8")


def disable_plugin(user):
    config = json.loads((user.home / CONFIG).read_bytes())
    user.write(CONFIG, {"plugins": config["plugins"] | {"enabledPlugins": SWITCHED_OFF}})


def test_the_first_start_registers_and_a_second_hands_over(user, zcode_starts):
    mac = Mac(user)
    assert "installed for ZCode" in user.run("launch").stdout
    assert (list(ZCode(user).plugins()), mac.plist.exists()) == (["advisor-companion"], True)
    controller = client.running()

    user.run("autostart", "uninstall")
    assert user.run("launch").stdout.startswith("ZCode is running already")
    assert (client.running(), mac.plist.exists()) == (controller, False)
    (start,) = zcode_starts()
    assert "--remote-debugging-port=" in start


def test_elsewhere_start_at_login_is_opt_in(user, zcode_starts):
    user.run("launch")
    assert "does not start" in user.run("autostart").stdout


@pytest.mark.parametrize("case", ["default", "setting", "disabled", "removed in ZCode", "uninstalled"])
def test_a_login_opens_zcode_only_for_a_plugin_that_is_in_use(user, zcode_starts, case):
    mac = Mac(user)
    for command in ("install", "install --host codex", "autostart install"):
        user.run(*command.split())
    {
        "default": lambda: None,
        "setting": lambda: user.configure(openZcodeAtLogin=False),
        "disabled": lambda: disable_plugin(user),
        "removed in ZCode": lambda: user.write(CONFIG, {}),
        "uninstalled": lambda: user.run("uninstall"),
    }[case]()
    assert mac.log_in().returncode == 0
    assert client.running()
    assert (len(zcode_starts()), bool(ZCode(user).plugins())) == (case == "default", case in ("default", "setting"))


def test_a_passing_problem_exits_3_and_is_forgotten_after_a_good_start(user):
    mac = Mac(user)
    user.configure(stateDir="disk/state", openZcodeAtLogin=False)
    user.run("install")
    user.run("autostart", "install")
    obstacle = user.write("disk", "not mounted yet")
    assert mac.log_in().returncode == 3
    assert "controller_down: At the last login" in user.run("autostart", "status").stdout
    obstacle.unlink()
    assert mac.log_in().returncode == 0
    assert "controller_down" not in codes(user.json("status"))


@pytest.mark.parametrize("code", ["zcode_not_found", "config_invalid", "not_installed", "database_newer"])
def test_a_permanent_problem_exits_0_with_its_reason_in_the_log_and_in_status(user, code):
    mac = Mac(user)
    user.write(".zcode/advisor-companion.json", "{,}" if code == "config_invalid" else {"zcodePath": "/nowhere"})
    user.run("install")
    user.run("autostart", "install")
    if code == "not_installed":
        user.run("uninstall")
    if code == "database_newer":
        sqlite3.connect(user.home / ".zcode/advisor/advisor.sqlite").execute("PRAGMA user_version = 99")
    assert mac.log_in().returncode == 0
    assert f"Launcher: {code}" in log(user)
    for command in (["status"], ["autostart", "status"]):
        result = user.run(*command, check=False)
        assert f"! {code}: " in result.stdout + result.stderr
    assert bool(ZCode(user).plugins()) == (code != "not_installed")


def test_a_moved_app_repairs_hosts_autostart_and_shortcut(user, zcode_starts):
    copy = Copy(user.home / "Downloads/app")
    mac = Mac(user, copy.python)
    elsewhere = {"CODEX_HOME": str(user.home / "codex home")}
    for command in ("install", "install --host codex", "autostart install", "shortcut install", "launch"):
        user.run(*command.split(), env=elsewhere)
    disable_plugin(user)
    old_controller = client.running()
    for file in (user.home / "codex home").rglob("hooks.json"):
        file.write_text("as an older version wrote it")

    copy.move(user.home / "应用 程序/app")
    mac.use(copy.python)
    user.run("launch")
    assert client.running().pid != old_controller.pid
    assert deploy.deployed_launch().argv[0] == str(copy.python)
    assert str(copy.python) in mac.job()["ProgramArguments"]
    assert str(copy.python) in (user.home / "Applications/ZCode Advisor.app/Contents/MacOS/launch").read_text()
    hosts = {host["name"]: host["registration"] for host in operate("doctor")["result"]["hosts"]}
    assert hosts == {"zcode": "disabled", "claude-code": "absent", "codex": "installed"}


def test_opening_an_older_copy_does_not_undo_an_upgrade(user, zcode_starts):
    newer, older = Copy(user.home / "newer", "99.0.0"), user.command
    user.command = newer.command
    user.run("install")
    user.run("autostart", "install")
    user.command = older
    user.run("launch")
    assert deploy.deployed_launch().version == "99.0.0"
    assert "Another copy" in user.run("autostart", "status").stdout


def test_a_translocated_copy_registers_nothing(user):
    user.run("install")
    settled = deploy.deployed_launch()
    mac = Mac(user, Copy(user.home / "T/AppTranslocation/1F2E/d/app").python)
    for command in ("launch", "install", "install --host codex", "autostart install", "shortcut install"):
        result = user.run(*command.split(), check=False)
        assert (result.returncode, "Drag it into Applications" in result.stdout + result.stderr) == (1, True)
    user.run("off", "--all")  # its controller would rewrite a plugin that points elsewhere
    eventually(lambda: not user.processes())
    assert (deploy.deployed_launch(), deploy.installed_hosts(), mac.plist.exists()) == (settled, ["zcode"], False)
    assert HOSTS["zcode"].registration(strict_guard=False) == "installed"


@pytest.mark.parametrize(
    ("folder", "flags", "is_passing"),
    [
        ("/Volumes/ZCode Advisor", os.ST_RDONLY, True),
        ("/Volumes/External SSD/Applications", 0, False),
        ("/Users/a/.Trash", 0, True),
        ("/Applications", 0, False),
        ("/nix/store/abc", os.ST_RDONLY, False),
    ],
)
def test_a_disk_image_is_told_from_an_external_disk(monkeypatch, folder, flags, is_passing):
    monkeypatch.setattr(os, "statvfs", lambda _: types.SimpleNamespace(f_flag=flags))
    assert location.is_passing(Path(folder, "ZCode Advisor.app/Contents/MacOS/zcode-advisor")) == is_passing
