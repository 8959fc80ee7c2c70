"""The shortcuts that an install script makes for a frozen app: one that starts it, and one for its settings."""

import sys
from pathlib import Path

from companion.system import freedesktop, runtime
from companion.system.files import write_atomic
from companion.system.shortcuts import Shortcut, shortcuts

_SETTINGS = f"{runtime.APP_NAME} Settings"


def add() -> None:
    launch, settings = ([*runtime.launcher_command(), command] for command in ("launch", "panel"))
    if sys.platform == "linux":
        write_atomic(shortcuts()[0].path, _menu_entry(launch, runtime.APP_NAME))
        write_atomic(_settings_shortcut().path, _menu_entry(settings, _SETTINGS))
        return
    for shortcut in _launch_shortcuts():
        shortcut.write(launch)
    _settings_shortcut().write(settings)


def remove() -> None:
    for shortcut in (*_launch_shortcuts(), _settings_shortcut()):
        if shortcut.path.exists():
            shortcut.remove()


def _launch_shortcuts() -> list[Shortcut]:
    return [] if sys.platform == "darwin" else list(shortcuts())  # on a Mac, the app is its own shortcut


def _settings_shortcut() -> Shortcut:
    """Beside the one in the system's menu."""
    shortcut = shortcuts()[-1]
    name = f"{Path(freedesktop.FILE_NAME).stem}-settings" if sys.platform == "linux" else _SETTINGS
    shortcut.path = shortcut.path.with_stem(name)
    return shortcut


def _menu_entry(argv: list[str], name: str) -> bytes:
    entry = freedesktop.desktop_entry(argv, "A second opinion for your coding agent")
    return entry.replace(f"\nName={runtime.APP_NAME}\n".encode(), f"\nName={name}\n".encode())
