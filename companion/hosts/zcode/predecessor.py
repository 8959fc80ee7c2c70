"""The JavaScript zcode-advisor's plugin, as ZCode has it."""

import contextlib
from pathlib import Path

from companion.core.messages import UserError
from companion.hosts.common import writing
from companion.hosts.configs import Config
from companion.hosts.fields import objects, text
from companion.hosts.zcode import database
from companion.system.files import read_json_object

_NAME = "zcode-advisor"
_SWITCHES = ("plugins", "enabledPlugins")


def switches() -> dict[str, bool]:
    """Whether it is enabled, by id: one for each marketplace that it was installed from. Raises `UserError`."""
    config = Config(database.config_file())
    records = objects(_read(config.path.parent / "plugins/installed_plugins.json", "plugins"))
    known = [*(config.get(*_SWITCHES, kind=dict) or {}), *(text(record.get("id")) for record in records)]
    for folder in config.get("plugins", "dirs", kind=list) or []:
        known.append(f"{_read(Path(text(folder), '.zcode-plugin/plugin.json'), 'name')}@inline")
    return {name: not config.is_off(*_SWITCHES, name) for name in known if name.startswith(f"{_NAME}@")}


def enabled() -> list[str]:
    return [name for name, is_on in switches().items() if is_on]


def disable() -> list[str]:
    """Returns the ids that were enabled. Its files stay."""
    config, were_enabled = Config(database.config_file()), enabled()
    for name in were_enabled:
        config.put(*_SWITCHES, name, value=False)
    with writing():
        config.save()
    return were_enabled


def _read(file: Path, key: str) -> object:
    """A fault in another plugin's file is not ours to report."""
    with contextlib.suppress(UserError):
        return read_json_object(file).get(key)
    return None
