"""What holds while the settings file is broken, for a controller that never saw it whole.

A controller leaves when idle, so memory alone would let one typo lift the user's exclusions and patterns.
"""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from companion.core import layers
from companion.core.layers import Layered
from companion.core.messages import UserError
from companion.system import paths
from companion.system.files import read_json_object, write_json

_PRIVACY_KEYS = ("startEnabled", "excludeProjects", "redactPatterns")


def remember(file: Path, good: Layered) -> None:
    values = good.settings.model_dump(mode="json")
    wanted = {str(file): {key: values[key] for key in good.sources}}
    with contextlib.suppress(OSError, UserError):
        if not good.sources:
            _copy().unlink(missing_ok=True)
        elif _read(_copy()) != wanted:
            write_json(_copy(), wanted)


def recall(file: Path) -> Layered | None:
    values = _read(_copy()).get(str(file))
    with contextlib.suppress(UserError):
        return layers.overlay(Layered(), values, "file") if isinstance(values, dict) else None
    return None


def salvage(file: Path) -> Layered:
    """With no good copy, the privacy settings still hold if it is only some other value that is wrong."""
    values, layered = _read(file), Layered()
    for key in _PRIVACY_KEYS:
        with contextlib.suppress(UserError):
            layered = layers.overlay(layered, {key: values.get(key)}, "file")
    return layered


def _copy() -> Path:
    return paths.advisor_home() / "last-good-settings.json"


def _read(file: Path) -> Mapping[str, Any]:
    with contextlib.suppress(UserError):
        return read_json_object(file)
    return {}
