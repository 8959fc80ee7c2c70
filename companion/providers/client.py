"""Calls to models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from companion.core.messages import Message
from companion.providers.conversation import Completion, Request, Usage
from companion.providers.provider import Provider, Target

Cause = Literal["balance", "key", "rate_limit", "network", "server"]


class ModelError(Exception):
    reason: str
    cause: Cause | None
    message: Message
    tools_refused: bool


@dataclass(frozen=True)
class Pause:
    cause: Cause
    seconds: float
    message: Message


@dataclass
class Tries:
    calls: int
    seconds: float
    before_call: Callable[[], None] | None = None
    on_usage: Callable[[Usage], None] | None = None
    ignore_pause: bool = False


class ModelClient:
    def __init__(self, on_change: Callable[[], None] | None = None) -> None:
        self._on_change = on_change

    async def complete(self, target: Target, request: Request, tries: Tries) -> Completion:
        raise NotImplementedError

    async def list_models(self, provider: Provider) -> list[str]:
        raise NotImplementedError

    def pause_of(self, provider: Provider) -> Pause | None:
        return None

    async def close(self) -> None:
        pass
