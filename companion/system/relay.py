"""The relay's modules, for the rest of the program: both ends share one definition of what passes between them.

The relay ships as data, since it is copied out and run by a bare interpreter, so a plain import can't reach it.
"""

import importlib
import importlib.util
import sys
from types import ModuleType
from typing import TYPE_CHECKING

from companion.system import paths

__all__ = ["SOURCE", "launch", "recovery", "wire"]

SOURCE = paths.bundled("plugin") / "relay"


def _load(name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, SOURCE / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


if TYPE_CHECKING:
    from plugin import relay as wire
    from plugin.relay import launch, recovery
else:
    wire = _load("zcode_advisor_relay")
    launch = importlib.import_module(".launch", wire.__name__)
    recovery = importlib.import_module(".recovery", wire.__name__)
