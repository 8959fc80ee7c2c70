"""`zcode-advisor` with no command."""

from companion.cli.installing import install
from companion.cli.remote import ask
from companion.cli.reviewing import review
from companion.cli.terminal import say
from companion.controller.operations import lifetime
from companion.controller.operations.table import Arguments
from companion.core.messages import Message
from companion.system import paths
from companion.system.files import read_json_object
from companion.system.zcode_app import find_zcode, places_searched

_NOT_FOUND = Message("ZCode was not found. Looked in:", "未找到 ZCode。已查找：")
_WAYS_ON = Message(
    'If it is elsewhere, set "zcodePath" in {file}.\n'
    "For Claude Code, run `zcode-advisor install --host claude-code`.\n"
    "For Codex, run `zcode-advisor install --host codex`.\n\n"
    "This is what the instant checks make of a made-up session:\n",
    '如果它在别处，请在 {file} 中设置 "zcodePath"。\n'
    "如使用 Claude Code，请运行 `zcode-advisor install --host claude-code`。\n"
    "如使用 Codex，请运行 `zcode-advisor install --host codex`。\n\n"
    "下面是即时检查对一段虚构会话的看法：\n",
)


def start() -> None:
    configured = str(read_json_object(paths.companion_file()).get("zcodePath") or "")
    if find_zcode(configured) is None:
        say(_NOT_FOUND, *(f"  {place}" for place in ([configured] if configured else places_searched())))
        say(_WAYS_ON.format(file=paths.companion_file()))
        review(sample=True, checks_only=True)
        return
    install()
    ask(lifetime.stay, Arguments())
