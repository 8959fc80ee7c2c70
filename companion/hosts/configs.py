"""A host's configuration file: read whole, changed in memory, and saved only if it differs."""

import copy
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from companion.core.messages import Message
from companion.system.files import read_json_object, unusable_file, write_atomic, write_json

Table = MutableMapping[str, Any]

_WRONG_TYPE = Message("`{key}` holds the wrong kind of value", "`{key}` 的值类型不对")


class Config:
    """A JSON file. Keys are given as a path from the top."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = self._read()
        self._saved = copy.deepcopy(self.data)

    @property
    def is_changed(self) -> bool:
        return self.data != self._saved

    def get(self, *keys: str, kind: type = object) -> Any:
        value: Any = self.data
        for depth, key in enumerate(keys, 1):
            value = value.get(key)
            if value is None:
                return None
            if not isinstance(value, kind if depth == len(keys) else dict):
                raise unusable_file(self.path, _WRONG_TYPE.format(key=".".join(keys[:depth])))
        return value

    def is_off(self, *keys: str) -> bool:
        return str(self.get(*keys)).lower() == "false"

    def put(self, *keys: str, value: object) -> None:
        if self.get(*keys) != value:
            *parents, last = keys
            table = self.data
            for parent in parents:
                if table.get(parent) is None:
                    table[parent] = {}
                table = table[parent]
            table[last] = value

    def remove(self, *keys: str) -> None:
        """Also removes the tables that this leaves empty."""
        if self.get(*keys) is not None:
            *parents, last = keys
            table = self.get(*parents)
            del table[last]
            if parents and not table:
                self.remove(*parents)

    def save(self) -> None:
        if self.is_changed:
            if self.path.exists():
                write_atomic(self.path.with_name(f"{self.path.name}.advisor-backup"), self.path.read_bytes())
            self._write()

    def _read(self) -> Table:
        return read_json_object(self.path)

    def _write(self) -> None:
        write_json(self.path, self.data)
