"""Codex's config.toml. Only an install imports this, which keeps tomlkit out of the idle controller."""

import contextlib
from collections.abc import Callable

import tomlkit
from tomlkit.exceptions import TOMLKitError

from companion.core.messages import Message
from companion.hosts.configs import Config, Table
from companion.system.files import MAX_CONFIG_BYTES, unusable_file, write_atomic

_NOT_UTF8 = Message("it is not saved as UTF-8", "文件不是 UTF-8 编码")
_TOO_LARGE = Message("it is larger than 16 MB", "文件超过 16 MB")
_UNSAFE = Message(
    "write `plugins` and `marketplaces` as ordinary [tables], so that they can be changed safely",
    "请把 `plugins` 和 `marketplaces` 写成普通的 [表]，这样才能安全地修改",
)


class TomlConfig(Config):
    """Comments, order and layout survive a save."""

    _source = ""

    def _read(self) -> Table:
        try:
            if self.path.stat().st_size > MAX_CONFIG_BYTES:
                raise unusable_file(self.path, _TOO_LARGE)
            self._source = self.path.read_bytes().decode("utf-8-sig")
            return tomlkit.parse(self._source).unwrap()
        except FileNotFoundError:
            return {}
        except UnicodeDecodeError as error:
            raise unusable_file(self.path, _NOT_UTF8) from error
        except (OSError, TOMLKitError, RecursionError) as error:
            raise unusable_file(self.path, str(error)) from error

    def _write(self) -> None:
        # Among dotted keys, tomlkit puts a new table where it swallows the keys below. An inline one can't.
        for new_table in (dict, tomlkit.inline_table):
            document = tomlkit.parse(self._source)
            with contextlib.suppress(TOMLKitError, ValueError):
                _update(document, self._saved, self.data, new_table)
                content = tomlkit.dumps(document)
                if tomlkit.parse(content).unwrap() == self.data:
                    write_atomic(self.path, content.encode())
                    return
        raise unusable_file(self.path, _UNSAFE)


def _update(table: Table, old: Table, new: Table, new_table: Callable[[], Table]) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if value == old.get(key):
            continue
        if not isinstance(value, dict):
            table[key] = value
        elif key in old:
            _update(table[key], old[key], value, new_table)
        else:
            added = new_table()
            added.update(value)
            table[key] = added
