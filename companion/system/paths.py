"""Where the advisor keeps its files."""

import os
from functools import cache
from pathlib import Path
from typing import Literal

import companion


def zcode_home() -> Path:
    return _below(os.path.expanduser("~"), ".zcode")


def advisor_home() -> Path:
    """The fixed per-user folder. Hooks must find it without reading a setting, so `stateDir` does not move it."""
    return _below(zcode_home(), "advisor")


def run_dir() -> Path:
    return _below(advisor_home(), "run")


def spool_dir() -> Path:
    return _below(run_dir(), "spool")


@cache  # a hook waits while these are joined
def _below(folder: Path | str, name: str) -> Path:
    return Path(folder, name)


def state_dir(setting: str) -> Path:
    return Path.home() / Path(setting).expanduser() if setting else advisor_home()


def settings_file() -> Path:
    return _overridable("ZCODE_ADVISOR_USER_CONFIG", "advisor.config.json")


def companion_file() -> Path:
    return _overridable("ZCODE_ADVISOR_COMPANION_CONFIG", "advisor-companion.json")


def _overridable(variable: str, name: str) -> Path:
    return Path(os.environ.get(variable) or zcode_home() / name).expanduser()


def bundled(folder: Literal["assets", "inject", "plugin"]) -> Path:
    """A folder of data files: inside the package once it is built, beside it in a checkout."""
    package = Path(companion.__file__).parent
    built = package / "bundled" / folder
    return built if built.is_dir() else package.parent / folder
