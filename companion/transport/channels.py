"""One connection, as a handler sees it."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

from companion.system.relay import wire
from companion.transport.requests import Frame

HEARTBEAT_SECONDS = 0.25
_PIECE_BYTES = 256 * 1024


async def read_frame(reader: asyncio.StreamReader) -> Frame:
    head = await reader.readexactly(wire.FRAME_HEAD_BYTES)
    size = int.from_bytes(head[1:])
    if size > wire.MAX_PAYLOAD_BYTES:
        raise ValueError("frame too large")
    if size <= _PIECE_BYTES:
        return head[0], await reader.readexactly(size)
    # Copying megabytes at once would hold up other hooks. `join` does it without the interpreter's lock.
    pieces = [await reader.readexactly(min(_PIECE_BYTES, left)) for left in range(size, 0, -_PIECE_BYTES)]
    return head[0], await asyncio.to_thread(b"".join, pieces)


class Channel:
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self.closed = asyncio.Event()  # the other end went away
        self._writer = writer
        self._is_finished = False

    @contextlib.asynccontextmanager
    async def heartbeats(self) -> AsyncIterator[None]:
        """Keep the other end waiting, for as long as the block runs."""

        async def keep_beating() -> None:
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                self._send(wire.HEARTBEAT)

        self._send(wire.HEARTBEAT)
        beating = asyncio.create_task(keep_beating())
        try:
            yield
        finally:
            beating.cancel()

    async def watch(self, reader: asyncio.StreamReader) -> None:
        """Follow the other end until it goes away."""
        try:
            with contextlib.suppress(OSError, EOFError, ValueError):
                while True:
                    kind, _ = await read_frame(reader)
                    self._heard(kind)
        finally:
            self.closed.set()
            self._heard(None)

    def finish(self, result: bytes = b"") -> None:
        """The last word: nothing is sent after it."""
        self._send(wire.DONE, result)
        self._is_finished = True

    def _heard(self, kind: int | None) -> None:
        """Called with the kind of each frame from the other end, and with None at the end."""

    def _send(self, kind: int, body: bytes = b"") -> None:
        if not (self._is_finished or self.closed.is_set() or self._writer.is_closing()):
            self._writer.write(wire.frame(kind, body))


class HookChannel(Channel):
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        super().__init__(writer)
        self.has_receipt = False
        self._has_replied = False
        self._is_printed = False
        self._is_decided = asyncio.Event()

    def receipt(self) -> None:
        """The event is dealt with: journalled, or dropped on purpose. Without this, the relay spools it."""
        if not self.has_receipt:
            self._send(wire.RECEIPT)
        self.has_receipt = True

    async def reply(self, data: bytes) -> bool:
        """Have the hook print `data`. True once the relay confirms it. A hook prints one reply at most."""
        if self._has_replied:
            return False
        self._has_replied = True
        self._send(wire.REPLY, data)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(wire.HEARTBEAT_PATIENCE + wire.GRACE):  # by then only a stopped relay is left
                await self._is_decided.wait()
        return self._is_printed

    def _heard(self, kind: int | None) -> None:
        self._is_printed |= kind == wire.PRINTED
        self._is_decided.set()


class CallChannel(Channel):
    def progress(self, update: dict[str, Any]) -> None:
        self._send(wire.PROGRESS, json.dumps(update).encode())
