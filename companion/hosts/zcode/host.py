"""ZCode as a host."""

from collections.abc import Mapping
from pathlib import Path

from companion.core.events import History
from companion.hosts.base import Origin, Registration
from companion.hosts.commands import PLUGIN
from companion.hosts.common import PluginHost
from companion.hosts.configs import Config
from companion.hosts.fields import Fields
from companion.hosts.plugin import Files, command_files, hooks_file, manifest
from companion.hosts.zcode import database
from companion.transport import deploy

_DIRS = ("plugins", "dirs")
_SWITCHES = ("plugins", "enabledPlugins")
_ID = f"{PLUGIN}@inline"


class ZCode(PluginHost):
    name = "zcode"
    title = "ZCode"

    def history(self, origin: Origin, limit_bytes: int) -> History:
        return database.read_history(origin, limit_bytes)

    def batch_of(self, origin: Origin, call_id: str) -> str | None:
        return database.find_message(origin, call_id)

    def _folders(self, strict_guard: bool) -> Mapping[Path, Files]:
        files = {
            ".zcode-plugin/plugin.json": manifest(),
            **hooks_file(self._handler, strict_guard=strict_guard),
            **command_files("commands/{}.md"),
        }
        return {self.folder: files}

    def _handler(self, event: str, seconds: int) -> Fields:
        # A `process` hook needs no shell, so nothing is quoted and no console window flashes on Windows.
        program, *arguments = deploy.hook_command(self.name, event)
        return {"type": "process", "command": program, "args": arguments, "timeoutMs": seconds * 1000}

    def _register(self, strict_guard: bool) -> list[Config]:
        config = Config(database.config_file())
        config.get(*_SWITCHES, kind=dict)  # refuse a wrong type before anything is written
        if not any(map(self._is_ours, _dirs(config))):
            config.put(*_DIRS, value=[*_dirs(config), str(self.folder)])
        return [config]

    def _unregister(self) -> list[Config]:
        config = Config(database.config_file())
        if others := [entry for entry in _dirs(config) if not self._is_ours(entry)]:
            config.put(*_DIRS, value=others)
        elif _dirs(config):
            config.remove(*_DIRS)
        config.remove(*_SWITCHES, _ID)
        return [config]

    def _state(self) -> Registration:
        config = Config(database.config_file())
        if not any(map(self._is_ours, _dirs(config))):
            return "absent"
        return "disabled" if config.is_off(*_SWITCHES, _ID) or config.is_off("plugins", "enabled") else "installed"

    def _is_ours(self, entry: object) -> bool:
        return isinstance(entry, str) and Path(entry) == self.folder


def _dirs(config: Config) -> list[object]:
    return list(config.get(*_DIRS, kind=list) or [])
