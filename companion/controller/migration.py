"""Taking over from the JavaScript zcode-advisor."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from companion.controller import registration, startup
from companion.controller.configuration import RETIRED_KEYS, Effective
from companion.core.messages import Message, Problem, UserError
from companion.hosts.zcode import predecessor
from companion.system import autostart, milestones, paths
from companion.system.autostart.launchd import LaunchAgent
from companion.system.files import read_json_object

_HISTORY = "advisor-history.jsonl"

_WIDER = Message(
    "Your settings from the JavaScript zcode-advisor still apply. One thing is new: "
    "reviews now include the agent's tool calls and their results, with recognised secrets hidden. {destination}",
    "JavaScript 版 zcode-advisor 的设置继续有效。有一点不同：审查内容现在包含智能体的工具调用及其结果"
    "（已识别的密钥会被隐藏）。{destination}",
)
_DESTINATION = Message(
    "They go to {host} ({model} from {provider}). `zcode-advisor off --all` stops that.",
    "这些内容会发往 {host}（{provider} 的 {model}）。运行 `zcode-advisor off --all` 可停止发送。",
)
_NOWHERE = Message(
    "They go nowhere until you choose a reviewer, in the settings window or with `zcode-advisor setup`.",
    "在你通过设置窗口或 `zcode-advisor setup` 选择审查模型之前，不会发往任何地方。",
)
_NOT_YET = Message("For now they go nowhere. {cause}", "目前不会发往任何地方。{cause}")
_DISABLED = Message(
    "Disabled the JavaScript advisor's plugin ({ids}), so that no turn is reviewed twice. "
    "Quit the old app and don't open it again: it would enable its plugin.",
    "已停用 JavaScript 版顾问的插件（{ids}），以免同一轮被审查两次。"
    "请退出旧版应用且不要再打开：它会重新启用自己的插件。",
)
_REPLACED = Message(
    "Stopped the JavaScript advisor's LaunchAgent and replaced it: this advisor starts at login instead.",
    "已停止并替换 JavaScript 版顾问的 LaunchAgent：登录时将改为启动新版顾问。",
)
_TWICE = Message(
    "The JavaScript advisor's plugin ({ids}) is enabled too, so each turn is reviewed twice.",
    "JavaScript 版顾问的插件（{ids}）也处于启用状态，因此每一轮都会被审查两次。",
)
_TWICE_REMEDY = Message("Disable it in ZCode, then open a new session.", "请在 ZCode 中停用它，然后新建会话。")


def take_over(effective: Effective) -> Iterator[Message]:
    """Do each step that is still due, and say so. Raises `UserError`."""
    if not milestones.is_reached("move-announced") and _was_used():
        yield _WIDER.format(destination=_destination(effective))
        milestones.reach("move-announced")
    if not registration.is_active_in_zcode():
        return  # ZCode would be left with no advisor at all
    # The agent goes first: its controller enables the plugin at each start.
    if _has_launch_agent():
        startup.write_autostart()
        yield _REPLACED
    if not milestones.is_reached("predecessor-disabled") and (ids := predecessor.disable()):
        milestones.reach("predecessor-disabled")
        yield _DISABLED.format(ids=", ".join(ids))


def problems() -> list[Problem]:
    """It is disabled only once: a user who enables it again is told, not overruled."""
    with contextlib.suppress(UserError):
        if registration.is_active_in_zcode() and (ids := predecessor.enabled()):
            return [Problem("reviewed_twice", _TWICE.format(ids=", ".join(ids)), _TWICE_REMEDY)]
    return []


def history_file() -> Path | None:
    """Where its variables, if this process has them, put the file; else the usual place."""
    folder = os.environ.get("ZCODE_ADVISOR_STATE_DIR")
    places = (os.environ.get("ZCODE_ADVISOR_HISTORY"), folder and Path(folder, _HISTORY), paths.zcode_home() / _HISTORY)
    files = (Path(place).expanduser().absolute() for place in places if place)
    return next(filter(os.path.isfile, files), None)


def _has_launch_agent() -> bool:
    entry = autostart.entry()
    return isinstance(entry, LaunchAgent) and entry.is_predecessors()


def _was_used() -> bool:
    """The settings file alone proves nothing, since it is ours too."""
    if history_file() or (paths.zcode_home() / "advisor-companion.log").exists() or _has_launch_agent():
        return True
    with contextlib.suppress(UserError):
        return bool(predecessor.switches() or read_json_object(paths.settings_file()).keys() & RETIRED_KEYS)
    return False


def _destination(effective: Effective) -> Message:
    try:
        target = effective.target()
    except UserError as error:
        return _NOT_YET.format(cause=error.problem.message)
    if target is None:
        return _NOWHERE
    return _DESTINATION.format(host=target.provider.host, model=target.model, provider=target.provider.name)
