"""The instant checks. Adding one means adding it to `CHECKS`."""

from typing import Any

from companion.core.checks import destructive, false_success, loop, tampering, task_guard
from companion.core.checks.base import Check

CHECKS: tuple[Check[Any], ...] = (false_success.CHECK, loop.CHECK, tampering.CHECK, destructive.CHECK, task_guard.CHECK)
