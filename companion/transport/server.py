"""The controller's end of the private socket."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class HookRequest:
    id: str
    host: str
    name: str
    at: float
    env: Mapping[str, str]
    payload: bytes
    oversized: bool = False  # the input was past the limit, and `payload` is empty


class HookChannel:
    closed: asyncio.Event

    def receipt(self) -> None:
        raise NotImplementedError

    async def reply(self, data: bytes) -> bool:
        raise NotImplementedError

    def heartbeats(self) -> AbstractAsyncContextManager[None]:
        raise NotImplementedError


class CallChannel:
    closed: asyncio.Event

    def progress(self, update: dict[str, Any]) -> None:
        raise NotImplementedError


class Server:
    def __init__(
        self,
        on_hook: Callable[[HookRequest, HookChannel], Awaitable[None]],
        on_call: Callable[[dict[str, Any], CallChannel], Awaitable[dict[str, Any]]],
    ) -> None:
        self.stop_requested = asyncio.Event()

    async def start(self) -> None:
        raise NotImplementedError

    async def close(self) -> None:
        raise NotImplementedError
