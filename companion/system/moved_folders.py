"""Variables that move a folder that we write to.

A shell has them, but the controller, a shortcut and a start at login do not, and must find the same entries.
"""

import contextlib
import os
from pathlib import Path

from companion.core.messages import UserError
from companion.system import paths
from companion.system.files import private_dir, read_json_object, write_json

_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


def remember(variable: str) -> None:
    """We have just written where this variable, set or not, points."""
    known, value = _known(), os.environ.get(variable)
    wanted = known | {variable: os.path.abspath(os.path.expanduser(value)) if value else ""}
    if known.get(variable, "") != wanted[variable]:
        private_dir(paths.advisor_home())
        write_json(_file(), wanted)


def recall() -> None:
    """Give this process the variables that it lacks."""
    for variable, value in _known().items():
        if value:
            os.environ.setdefault(variable, value)


def _known() -> dict[str, str]:
    with contextlib.suppress(UserError):
        return {name: str(value) for name, value in read_json_object(_file()).items() if name in _VARIABLES}
    return {}


def _file() -> Path:
    return paths.advisor_home() / "moved-folders.json"
