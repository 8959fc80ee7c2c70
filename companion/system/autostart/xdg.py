"""Linux: an XDG autostart entry."""

import os
import re
from collections.abc import Sequence

from companion.system import freedesktop, moved_folders
from companion.system.files import write_atomic

# What the desktops' own settings write into the file.
_VETO = re.compile(rb"(?mi)^(?:Hidden *= *true|X-GNOME-Autostart-enabled *= *false)\s*")


class XdgEntry:
    is_default = False

    def __init__(self) -> None:
        self._file = freedesktop.folder("XDG_CONFIG_HOME", ".config") / "autostart" / freedesktop.FILE_NAME

    @property
    def place(self) -> str:
        return str(self._file)

    def exists(self) -> bool:
        return self._file.exists()

    def runs(self, argv: Sequence[str]) -> bool:
        return os.fsencode(freedesktop.exec_line(argv)) in self._file.read_bytes().splitlines()

    def is_vetoed(self) -> bool:
        return _VETO.search(self._file.read_bytes()) is not None

    def write(self, argv: Sequence[str]) -> None:
        vetoes = _VETO.findall(self._file.read_bytes()) if self.exists() else []
        write_atomic(self._file, freedesktop.desktop_entry(argv, "Starts the advisor at login") + b"".join(vetoes))
        moved_folders.remember("XDG_CONFIG_HOME")

    def lift_veto(self) -> None:
        write_atomic(self._file, _VETO.sub(b"", self._file.read_bytes()))

    def remove(self) -> None:
        self._file.unlink()
