"""The controller's end of the private socket, for hooks and for the command line."""

import asyncio
import contextlib
import hmac
import json
import logging
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any

from companion import __version__
from companion.system.relay import wire
from companion.transport import lifecycle
from companion.transport.address import Address
from companion.transport.channels import CallChannel, Channel, HookChannel, read_frame
from companion.transport.requests import HookRequest, decode_request

__all__ = ["CallChannel", "HookChannel", "HookRequest", "Server"]

OnHook = Callable[[HookRequest, HookChannel], Awaitable[None]]
OnCall = Callable[[dict[str, Any], CallChannel], Awaitable[dict[str, Any]]]

_REQUEST_SECONDS = 10  # for a connection to say what it wants
_CLOSING_SECONDS = 1  # for running handlers to finish
_UPGRADE_CHECK_SECONDS = 2

logger = logging.getLogger(__name__)


class Server:
    def __init__(self, on_hook: OnHook, on_call: OnCall, *, loopback: bool = False) -> None:
        """`loopback` chooses TCP even where there are Unix sockets."""
        self.stop_requested = asyncio.Event()
        self._on_hook, self._on_call, self._loopback = on_hook, on_call, loopback
        self._connections: set[asyncio.Task[None]] = set()
        self._listening = contextlib.ExitStack()
        self._next_upgrade_check = time.monotonic() + _UPGRADE_CHECK_SECONDS

    async def start(self) -> None:
        self._address = Address(loopback=self._loopback)
        listener = await asyncio.start_server(self._accept, sock=self._address.socket, backlog=512, limit=2**20)
        self._listening.callback(listener.close)
        self._listening.callback(self._address.withdraw)
        self._address.publish()
        lifecycle.note_started()

    async def close(self) -> None:
        """Stop listening, give running handlers a moment, and cancel the rest."""
        self._listening.close()
        if self._connections:
            _, unfinished = await asyncio.wait(self._connections, timeout=_CLOSING_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A caller that is a stranger, talks nonsense or leaves early just gets the connection closed.
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, ValueError):
            async with asyncio.timeout(_REQUEST_SECONDS):
                if not hmac.compare_digest(await reader.readexactly(wire.SECRET_BYTES), self._address.knock.encode()):
                    return
                writer.write(self._address.answer.encode())
                kind, body = first = await read_frame(reader)
                request = decode_request(first, await read_frame(reader)) if kind == wire.HOOK else None
            if request:
                hook = HookChannel(writer)
                await _handle(hook, reader, self._answer_hook(request, hook))
                asyncio.get_running_loop().call_soon(self._check_for_upgrade)
            elif kind == wire.CALL:
                call = CallChannel(writer)
                await _handle(call, reader, self._answer_call(json.loads(body), call))
            elif kind in (wire.IDENTIFY, wire.STOP):
                Channel(writer).finish(json.dumps({"pid": os.getpid(), "version": __version__}).encode())
                if kind == wire.STOP:
                    self.stop_requested.set()

    async def _answer_hook(self, request: HookRequest, channel: HookChannel) -> None:
        try:
            await self._on_hook(request, channel)
        finally:
            channel.finish()

    async def _answer_call(self, request: dict[str, Any], channel: CallChannel) -> None:
        async with channel.heartbeats():
            channel.finish(json.dumps(await self._on_call(request, channel)).encode())

    def _check_for_upgrade(self) -> None:
        """Done after hooks and not on a timer, so that it costs neither the relay nor an idle controller anything."""
        if time.monotonic() >= self._next_upgrade_check and not self.stop_requested.is_set():
            self._next_upgrade_check = time.monotonic() + _UPGRADE_CHECK_SECONDS
            lifecycle.summon_newer()


async def _handle(channel: Channel, reader: asyncio.StreamReader, handler: Awaitable[None]) -> None:
    watcher = asyncio.create_task(channel.watch(reader))
    try:
        await handler
    except Exception:
        logger.exception("A handler failed")
    finally:
        watcher.cancel()
