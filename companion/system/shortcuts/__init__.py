"""Shortcuts for an install that had no installer to make them."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from companion.system.shortcuts.app_stub import AppStub
from companion.system.shortcuts.menu_entry import MenuEntry


class Shortcut(Protocol):
    path: Path

    def is_ours(self) -> bool:
        """It exists and `write` made it. The real app, and the JavaScript product's shortcut, have the same name."""

    def write(self, argv: Sequence[str]) -> None: ...

    def remove(self) -> None: ...


def shortcuts() -> Sequence[Shortcut]:
    if sys.platform == "win32":
        from companion.system.shortcuts.shell_link import shell_links

        return shell_links()
    return [AppStub() if sys.platform == "darwin" else MenuEntry()]
