"""Codex's config.toml. Only an install imports this, which keeps tomlkit out of the idle controller."""

from collections.abc import MutableMapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from companion.core.messages import Message
from companion.hosts.configs import Config
from companion.system.files import MAX_CONFIG_BYTES, unusable_file, write_atomic

_NOT_UTF8 = Message("it is not saved as UTF-8", "文件不是 UTF-8 编码")
_TOO_LARGE = Message("it is larger than 16 MB", "文件超过 16 MB")


class TomlConfig(Config):
    """Comments, order and layout survive a save."""

    def _read(self) -> MutableMapping[str, Any]:
        try:
            if self.path.stat().st_size > MAX_CONFIG_BYTES:
                raise unusable_file(self.path, _TOO_LARGE)
            return tomlkit.parse(self.path.read_bytes().decode("utf-8-sig"))
        except FileNotFoundError:
            return tomlkit.document()
        except UnicodeDecodeError as error:
            raise unusable_file(self.path, _NOT_UTF8) from error
        except (OSError, TOMLKitError, RecursionError) as error:
            raise unusable_file(self.path, str(error)) from error

    def _write(self) -> None:
        write_atomic(self.path, tomlkit.dumps(self.data).encode())
