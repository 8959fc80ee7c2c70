"""The instant checks. Adding one means adding it to `CHECKS`."""

from typing import Any

from companion.core.checks.base import Check

CHECKS: tuple[Check[Any], ...] = ()
