"""Codex as a host."""

import dataclasses
import glob
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

import companion
from companion.core.events import History, ToolCall
from companion.core.messages import Message
from companion.hosts import transcripts
from companion.hosts.base import Hook, Origin, Registration
from companion.hosts.codex import transcript
from companion.hosts.commands import COMMANDS, PLUGIN
from companion.hosts.common import RECENT_BYTES, PluginHost
from companion.hosts.configs import Config
from companion.hosts.fields import Fields, fields, text
from companion.hosts.plugin import MARKETPLACE, PLUGIN_ID, Files, as_json, command_files, hooks_file, inside, manifest
from companion.system.shells import shell_line
from companion.transport import deploy

HOOK_TRUST = Message(
    "Codex silently skips hooks that you have not trusted, and the advisor never trusts its own. "
    "Open a new session in Codex, type /hooks, and review and trust those of advisor-companion. "
    "Codex asks again when they change.",
    "Codex 会悄悄跳过未经你信任的钩子，而顾问绝不会替你信任它们。"
    "请在 Codex 中新建一个会话，输入 /hooks，查看并信任 advisor-companion 的钩子。钩子有变动时，Codex 会再次询问。",
)

_SWITCH = ("plugins", PLUGIN_ID, "enabled")
_ONLY_WHEN_TYPED = "policy:\n  allow_implicit_invocation: false\n"
_COMMAND_BYTES = 4 * 2**20  # a command's row holds up to 1 MB of output, escaped and perhaps more than once


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path.home() / ".codex").expanduser()


def find_transcript(session_id: str, env: Mapping[str, str]) -> Path | None:
    return next(home(env).glob(f"*sessions/**/rollout-*T??-??-??-{glob.escape(session_id)}.jsonl"), None)


class Codex(PluginHost):
    name = "codex"
    title = "Codex"

    def is_incomplete(self, hook: Hook) -> bool:
        call = hook.event
        lacks_code = isinstance(call, ToolCall) and call.kind == "shell" and call.exit_code is None
        return lacks_code or super().is_incomplete(hook)

    def complete(self, hook: Hook) -> Hook:
        call = hook.event
        if not (isinstance(call, ToolCall) and call.call_id):
            return super().complete(hook)
        for row in transcripts.recent_rows(hook.origin, call.call_id, _COMMAND_BYTES):
            event = fields(row.get("payload"))
            ended = transcript.finished_command(fields(event.get("item")) or event)
            if ended and ended.call_id == call.call_id:
                # Of a command that was polled, the hook has only what came after the last poll.
                output = ended.output if ended.output.endswith(call.output) else call.output
                call = call.but(exit_code=ended.exit_code, failed=ended.failed, output=output)
        return dataclasses.replace(hook, event=call)

    def history(self, origin: Origin, limit_bytes: int) -> History:
        return transcripts.read_newest(transcript.read, origin, limit_bytes)

    def batch_of(self, origin: Origin, call_id: str) -> str | None:
        """The first call of the step: all of a step's calls are recorded before any of its results."""
        opener = None
        for row in transcripts.recent_rows(origin, '"call_id"', RECENT_BYTES):
            item = fields(row.get("payload"))
            if item.get("type") in transcript.RESULTS:
                opener = None
            elif item.get("type") in transcript.CALLS:
                opener = opener or text(item.get("call_id"))
                if item.get("call_id") == call_id:
                    return opener
        return None

    def install(self, *, strict_guard: bool) -> list[Message]:
        said = super().install(strict_guard=strict_guard)
        # Codex runs the highest version in its cache, which after a downgrade is not ours.
        for version in (self._copies() / PLUGIN).iterdir():
            if version.name != companion.__version__:
                shutil.rmtree(version, ignore_errors=True)
        return said

    def _folders(self, strict_guard: bool) -> Mapping[Path, Files]:
        plugin = {
            ".codex-plugin/plugin.json": manifest(),
            **hooks_file(self._handler, strict_guard=strict_guard),
            **command_files("skills/{}/SKILL.md"),  # a plugin can't bring slash commands to Codex
            **{f"skills/{name}/agents/openai.yaml": _ONLY_WHEN_TYPED for name in COMMANDS},
        }
        entry = {"name": PLUGIN, "source": {"source": "local", "path": "./plugin"}}
        marketplace = {".agents/plugins/marketplace.json": as_json({"name": MARKETPLACE, "plugins": [entry]})}
        return {
            self.folder: {**marketplace, **inside("plugin", plugin)},
            self._copies() / PLUGIN / companion.__version__: plugin,
        }

    def _handler(self, event: str, seconds: int) -> Fields | None:
        if event == "PostToolUseFailure":
            return None
        return {"type": "command", "command": shell_line(deploy.hook_command(self.name, event)), "timeout": seconds}

    def _register(self, strict_guard: bool) -> list[Config]:
        config = _config()
        config.put("marketplaces", MARKETPLACE, "source_type", value="local")
        config.put("marketplaces", MARKETPLACE, "source", value=str(self.folder))
        if config.get(*_SWITCH) is None:
            config.put(*_SWITCH, value=True)
        return [config]

    def _unregister(self) -> list[Config]:
        config = _config()
        config.remove("plugins", PLUGIN_ID)
        config.remove("marketplaces", MARKETPLACE)
        return [config]

    def _state(self) -> Registration:
        config = _config()
        if config.get("plugins", PLUGIN_ID) is None:
            return "absent"
        switches = (_SWITCH, ("features", "hooks"), ("features", "plugins"))
        return "disabled" if any(config.is_off(*keys) for keys in switches) else "installed"

    def _copies(self) -> Path:
        return home(os.environ) / "plugins" / "cache" / MARKETPLACE

    def _next_step(self) -> Message:
        return HOOK_TRUST


def _config() -> Config:
    from companion.hosts.codex.config import TomlConfig

    return TomlConfig(home(os.environ) / "config.toml")
