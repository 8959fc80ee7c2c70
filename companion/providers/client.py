"""Calls to models: retried, adapted to each model's quirks, and held to one deadline."""

import asyncio
import importlib
import math
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from companion.core.messages import Message
from companion.core.text import one_line
from companion.providers import quirks, wire
from companion.providers.conversation import Completion, Request, Usage
from companion.providers.failures import Cause, ModelError, failure, timeout
from companion.providers.lenient import Json, dig
from companion.providers.pauses import Pause, Pauses
from companion.providers.provider import PATHS, Provider, Target

if TYPE_CHECKING:
    from companion.providers.connection import Connections

__all__ = ["Cause", "ModelClient", "ModelError", "Pause", "Tries"]

RETRY_SECONDS = (0.5, 2.0, 8.0)
LISTING_SECONDS = 15

_PAUSED = Message("{why} Calls to it are paused for {seconds} s.", "{why}已暂停调用，{seconds} 秒后恢复。")
_NO_CALLS_LEFT = Message("The allowed number of calls is used up.", "允许的调用次数已用完。")
_TOO_DEEP = Message("its answer is nested too deeply", "返回内容嵌套过深")


@dataclass
class Tries:
    """The calls and time that one piece of work may use, over all its retries. The clock starts now."""

    calls: int
    seconds: float
    before_call: Callable[[], None] | None = None  # may raise, to stop the work
    on_usage: Callable[[Usage], None] | None = None
    ignore_pause: bool = False
    used: int = field(default=0, init=False)
    last_error: ModelError | None = field(default=None, init=False)
    _started: float = field(default_factory=time.monotonic, init=False)

    @property
    def seconds_left(self) -> float:
        return self._started + self.seconds - time.monotonic()

    def allow(self, wait: float = 0) -> bool:
        """Whether another call could start after this wait."""
        return self.used < self.calls and wait < self.seconds_left


class ModelClient:
    def __init__(self, on_change: Callable[[], None] | None = None) -> None:
        """`on_change` is called when a provider is paused, and when it works again."""
        self._connections: Connections | None = None
        self._pauses = Pauses(on_change)
        self._quirks: dict[tuple[str, str, str], set[quirks.Quirk]] = defaultdict(set)

    async def complete(self, target: Target, request: Request, tries: Tries) -> Completion:
        provider = target.provider
        if not tries.ignore_pause and (pause := self.pause_of(provider)):
            raise ModelError("paused", pause.cause, _PAUSED.format(why=pause.message, seconds=math.ceil(pause.seconds)))
        if tries.seconds_left <= 0:
            raise timeout(provider, tries.seconds)
        if not tries.allow():
            raise ModelError("llm_error", None, _NO_CALLS_LEFT)
        try:
            completion = await self._persist(target, request, tries)
        except ModelError as error:
            self._pauses.failed(provider, error)
            raise
        self._pauses.succeeded(provider)
        if tries.on_usage:
            tries.on_usage(completion.usage)
        return completion

    async def list_models(self, provider: Provider) -> list[str]:
        url = provider.url("/models")
        if provider.protocol == "anthropic" and "?" not in url:
            url += "?limit=1000"  # it pages by 20
        connections = await self._loaded_connections()
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                pages = [page async for page in connections.exchange(provider, url)]
        except TimeoutError:
            raise timeout(provider, LISTING_SECONDS) from None
        return list(dict.fromkeys(name for page in pages for name in _model_names(page)))

    def pause_of(self, provider: Provider) -> Pause | None:
        return self._pauses.of(provider)

    async def close(self) -> None:
        if self._connections:
            await self._connections.close()

    async def _loaded_connections(self) -> "Connections":
        """aiohttp is a fifth of a controller's start, so the first call loads it: in a thread, as hooks can't wait."""
        if self._connections is None:
            await asyncio.to_thread(importlib.import_module, "companion.providers.connection")
        from companion.providers.connection import Connections

        self._connections = self._connections or Connections()
        return self._connections

    async def _persist(self, target: Target, request: Request, tries: Tries) -> Completion:
        known = self._quirks[target.provider.base_url, target.provider.protocol, target.model]
        waits = iter(RETRY_SECONDS)
        while True:
            if tries.before_call:
                tries.before_call()
            tries.used += 1
            body = wire.request_body(target, request, known)
            try:
                return await self._call(target.provider, body, tries)
            except ModelError as error:
                tries.last_error = error
                known |= quirks.called_for(error, body)
                adapted = wire.request_body(target, request, known) != body
                if not adapted and request.tools and quirks.refuses_tools(error):
                    error.tools_refused, error.cause, error.transient = True, None, False
                wait = error.retry_after
                if wait is None:
                    wait = next(waits, RETRY_SECONDS[-1]) if error.transient else 0
                if not (adapted or error.transient) or not tries.allow(wait):
                    raise
            await asyncio.sleep(wait)

    async def _call(self, provider: Provider, body: Json, tries: Tries) -> Completion:
        answer = wire.DIALECTS[provider.protocol].answer()
        connections = await self._loaded_connections()
        exchange = connections.exchange(provider, provider.url(PATHS[provider.protocol]), body)
        try:
            async with asyncio.timeout(tries.seconds_left), aclosing(exchange) as events:
                async for event in events:
                    answer.add(event)
                    if answer.over:
                        break
            return wire.tidy(answer.completion(), body)
        except TimeoutError:
            raise timeout(provider, tries.seconds) from None
        except (ValueError, RecursionError):
            raise failure(provider, "server", _TOO_DEEP) from None


def _model_names(page: Json) -> list[str]:
    """A bare list of models arrives as one page each."""
    entries = next((listed for key in ("data", "models") if isinstance(listed := page.get(key), list)), [page])
    names = (dig(entry, "id") or dig(entry, "name") or entry for entry in entries)
    return [one_line(name) for name in names if isinstance(name, str) and name.strip()]
