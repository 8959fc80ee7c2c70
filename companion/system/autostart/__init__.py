"""The entry that has this system start a program at login."""

import sys
from collections.abc import Sequence
from typing import Protocol

from companion.system.autostart.launchd import LaunchAgent
from companion.system.autostart.xdg import XdgEntry


class Entry(Protocol):
    """Every method may raise `OSError`."""

    is_default: bool  # it is installed when the app is first opened

    @property
    def place(self) -> str: ...

    def exists(self) -> bool: ...

    def runs(self, argv: Sequence[str]) -> bool: ...

    def is_vetoed(self) -> bool:
        """The user has switched it off in the system's own settings."""

    def write(self, argv: Sequence[str]) -> None: ...

    def lift_veto(self) -> None: ...

    def remove(self) -> None: ...


def entry() -> Entry:
    if sys.platform == "win32":
        from companion.system.autostart.run_key import RunKey

        return RunKey()
    return LaunchAgent() if sys.platform == "darwin" else XdgEntry()
