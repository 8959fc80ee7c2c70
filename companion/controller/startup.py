"""Start at login and shortcuts: the entries that run the launcher, and how the last start at login went."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from companion.core.messages import Message, Problem
from companion.hosts.common import writing
from companion.system import autostart, environments, location, milestones, moved_folders, paths, runtime
from companion.system.files import private_dir, write_json
from companion.system.shortcuts import shortcuts

State = Literal["on", "off", "outdated", "vetoed"]

STATES: dict[State, Message] = {
    "on": Message("The advisor starts at login ({place}).", "顾问会在登录时启动（{place}）。"),
    "off": Message("The advisor does not start at login.", "顾问不会在登录时启动。"),
    "outdated": Message(
        "Another copy of the advisor is set to start at login ({place}). "
        "Run `zcode-advisor autostart install` to start this one.",
        "登录时启动的是顾问的另一个副本（{place}）。运行 `zcode-advisor autostart install` 可改为启动当前这个。",
    ),
    "vetoed": Message(
        "Start at login is set up ({place}), but switched off in the system's settings.",
        "已设置登录时启动（{place}），但在系统设置中被关闭。",
    ),
}
_SHORTCUT_MADE = Message("Made the shortcut {path}.", "已创建快捷方式 {path}。")
_SHORTCUT_REMOVED = Message("Removed the shortcut {path}.", "已删除快捷方式 {path}。")
_AT_LOGIN = Message("At the last login: {cause}", "上次登录时：{cause}")


def autostart_state() -> tuple[State, str]:
    """The state, and where the entry is or would be."""
    entry = _entry()
    with writing():
        if not entry.exists():
            return "off", entry.place
        return "vetoed" if entry.is_vetoed() else "on" if entry.runs(_at_login()) else "outdated", entry.place


def set_autostart(enabled: bool) -> None:
    entry = _entry()
    with writing():
        if enabled:
            write_autostart()
            entry.lift_veto()
        else:
            if entry.exists():
                entry.remove()
            record_login_problem(None)
            milestones.reach("autostart-chosen")


def apply_default_autostart() -> None:
    """When the app is first opened, unless the user has made a choice by then."""
    if _entry().is_default and not milestones.is_reached("autostart-chosen"):
        write_autostart()


def write_autostart() -> None:
    entry = _entry()
    with writing():
        _prepare()
        entry.write(_at_login())
        milestones.reach("autostart-chosen")


def install_shortcuts() -> list[Message]:
    with writing():
        _prepare()
        for shortcut in shortcuts():
            shortcut.write(_by_hand())
        return [_SHORTCUT_MADE.format(path=shortcut.path) for shortcut in shortcuts()]


def remove_shortcuts() -> list[Message]:
    moved_folders.recall()
    with writing():
        ours = [shortcut for shortcut in shortcuts() if shortcut.is_ours()]
        for shortcut in ours:
            shortcut.remove()
    return [_SHORTCUT_REMOVED.format(path=shortcut.path) for shortcut in ours]


def repoint(*, shortcuts_too: bool) -> None:
    """Have the entries that exist run this program. None is added, and none switched back on."""
    entry = _entry()
    with writing():
        if entry.exists() and not entry.runs(_at_login()):
            entry.write(_at_login())
        for shortcut in shortcuts():
            if shortcuts_too and shortcut.is_ours():
                shortcut.write(_by_hand())


def record_login_problem(problem: Problem | None) -> None:
    with contextlib.suppress(OSError):  # the log has it too
        if problem is None:
            _problem_file().unlink(missing_ok=True)
        else:
            private_dir(paths.advisor_home())
            write_json(_problem_file(), dataclasses.asdict(problem))


def login_problems() -> list[Problem]:
    """What the last start at login ran into, until the next start."""
    with contextlib.suppress(OSError, ValueError):
        recorded = _problem_file().read_bytes()
        problem = TypeAdapter(Problem).validate_json(recorded)
        return [dataclasses.replace(problem, message=_AT_LOGIN.format(cause=problem.message))]
    return []


def _entry() -> autostart.Entry:
    moved_folders.recall()
    return autostart.entry()


def _prepare() -> None:
    location.require_settled()
    environments.make_lasting()


def _by_hand() -> list[str]:
    return [*runtime.launcher_command(), "launch"]


def _at_login() -> list[str]:
    return [*_by_hand(), "--at-login"]


def _problem_file() -> Path:
    return paths.advisor_home() / "login-problem.json"
