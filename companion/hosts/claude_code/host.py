"""Claude Code as a host."""

import glob
import os
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import companion
from companion.core.events import History
from companion.hosts import transcripts
from companion.hosts.base import Origin, Registration
from companion.hosts.claude_code import transcript
from companion.hosts.commands import PLUGIN
from companion.hosts.common import RECENT_BYTES, PluginHost
from companion.hosts.configs import Config
from companion.hosts.fields import Fields, fields, objects, text
from companion.hosts.plugin import MARKETPLACE, PLUGIN_ID, Files, as_json, command_files, hooks_file, inside, manifest
from companion.transport import deploy

_DECLARED = ("extraKnownMarketplaces", MARKETPLACE)
_SWITCH = ("enabledPlugins", PLUGIN_ID)


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser()


def find_transcript(session_id: str, env: Mapping[str, str]) -> Path | None:
    return next(home(env).glob(f"projects/*/{glob.escape(session_id)}.jsonl"), None)


class ClaudeCode(PluginHost):
    name = "claude-code"
    title = "Claude Code"

    def history(self, origin: Origin, limit_bytes: int) -> History:
        return transcripts.read_newest(transcript.read, origin, limit_bytes)

    def batch_of(self, origin: Origin, call_id: str) -> str | None:
        for row in transcripts.recent_rows(origin, call_id, RECENT_BYTES):
            message = fields(row.get("message"))
            if any(block.get("id") == call_id for block in objects(message.get("content"))):
                return text(message.get("id")) or None
        return None

    def _folders(self, strict_guard: bool) -> Mapping[Path, Files]:
        listing = {"name": MARKETPLACE, "owner": {"name": "zcode-advisor"}}
        plugin = {
            ".claude-plugin/plugin.json": manifest(self._version(strict_guard)),
            **hooks_file(self._handler, strict_guard=strict_guard),
            **command_files("commands/{}.md"),
        }
        marketplace = as_json(listing | {"plugins": [{"name": PLUGIN, "source": "./plugin"}]})
        return {self.folder: {".claude-plugin/marketplace.json": marketplace, **inside("plugin", plugin)}}

    def _handler(self, event: str, seconds: int) -> Fields:
        # With `args` no shell is involved, so nothing needs quoting on any system.
        program, *arguments = deploy.hook_command(self.name, event)
        return {"type": "command", "command": program, "args": arguments, "timeout": seconds}

    def _version(self, strict_guard: bool) -> str:
        """It changes with the hooks, since a client that caches plugins copies each version only once."""
        hooks = "".join(hooks_file(self._handler, strict_guard=strict_guard).values())
        return f"{companion.__version__}+{zlib.crc32(hooks.encode()):08x}"

    def _register(self, strict_guard: bool) -> list[Config]:
        known, installed, settings = _configs()
        source = {"source": "directory", "path": str(self.folder)}
        if known.get(MARKETPLACE, "source") != source:
            entry = {"source": source, "installLocation": str(self.folder)}
            known.put(MARKETPLACE, value=entry | {"lastUpdated": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.000Z}"})
        # Claude Code records an enabled plugin by itself, so dropping an old record makes it take the new version.
        if any(entry.get("version") != self._version(strict_guard) for entry in _records(installed)):
            del installed.data["plugins"][PLUGIN_ID]
        settings.put(*_DECLARED, "source", value=source)
        if settings.get(*_SWITCH) is None:
            settings.put(*_SWITCH, value=True)
        return [known, installed, settings]

    def _unregister(self) -> list[Config]:
        known, installed, settings = _configs()
        settings.remove(*_SWITCH)
        settings.remove(*_DECLARED)
        if _records(installed):
            del installed.data["plugins"][PLUGIN_ID]
        known.remove(MARKETPLACE)
        return [settings, installed, known]

    def _state(self) -> Registration:
        settings = Config(home(os.environ) / "settings.json")
        if settings.get(*_SWITCH) is None:
            return "absent"
        return "disabled" if settings.is_off(*_SWITCH) or settings.get("disableAllHooks") is True else "installed"

    def _copies(self) -> Path:
        return home(os.environ) / "plugins" / "cache" / MARKETPLACE


def _configs() -> list[Config]:
    names = ("plugins/known_marketplaces.json", "plugins/installed_plugins.json", "settings.json")
    return [Config(home(os.environ) / name) for name in names]


def _records(installed: Config) -> list[Fields]:
    return objects(installed.get("plugins", PLUGIN_ID))
