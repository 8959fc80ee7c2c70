"""Why a session on ZCode's screen has sent no hook event."""

import contextlib

from companion.core.messages import Message, UserError
from companion.hosts.base import Origin
from companion.hosts.registry import HOSTS
from companion.hosts.zcode.database import has_session

NO_HOOK_YET = Message(
    "No event from this session yet. If it has had a turn, it is probably in a remote workspace.",
    "尚未收到本会话的事件。如果它已进行过对话，则很可能位于远程工作区。",
)
_BY_REGISTRATION = {
    "absent": Message(
        "The plugin is not installed in ZCode. Run `zcode-advisor install`, then open a new session.",
        "插件未安装到 ZCode。请运行 `zcode-advisor install`，然后新建会话。",
    ),
    "disabled": Message(
        "The plugin is disabled in ZCode. Enable it there, then open a new session.",
        "插件在 ZCode 中已被禁用。请启用后新建会话。",
    ),
}
_OPENED_BEFORE = Message(
    "No event from this session is on record. It was probably opened before the plugin was installed: "
    "open a new session, or restart ZCode.",
    "没有本会话的任何事件记录。它很可能在安装插件之前就已打开：请新建会话或重启 ZCode。",
)
_REMOTE = Message(
    "This session is probably in a remote workspace, where its hooks run. Install the advisor on that host.",
    "本会话很可能位于远程工作区，其钩子在远程主机上运行。请在该主机上安装顾问。",
)


def why_unwatched(session_id: str, *, had_turn: bool) -> Message | None:
    """None while its first event may still come. ZCode saves a local session only after that event. Reads files."""
    with contextlib.suppress(UserError):
        if cause := _BY_REGISTRATION.get(HOSTS["zcode"].registration(strict_guard=False)):
            return cause
        if has_session(Origin(session_id)):
            return _OPENED_BEFORE
    return _REMOTE if had_turn else None
