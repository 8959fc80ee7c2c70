"""Calling the controller from the command line."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any


class ControllerDown(Exception):
    """No controller answers."""


@dataclass(frozen=True)
class ControllerInfo:
    pid: int
    version: str


def running() -> ControllerInfo | None:
    raise NotImplementedError


def call(request: dict[str, Any], on_progress: Callable[[dict[str, Any]], None] | None = None) -> dict[str, Any]:
    raise NotImplementedError


def start_controller() -> bool:
    raise NotImplementedError


def stop_controller() -> bool:
    raise NotImplementedError


def forwarded_env(environ: Mapping[str, str], api_key_env: Iterable[str]) -> dict[str, str]:
    raise NotImplementedError
