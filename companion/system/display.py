"""Finding the user's screen. A controller starts with a clean environment, which on Linux names none."""

import os
from collections.abc import Mapping

_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")


def adopt_display(env: Mapping[str, str]) -> None:
    """From now on, this process's windows open where those of a process with this environment do."""
    os.environ.update({name: env[name] for name in _VARIABLES if name in env})
