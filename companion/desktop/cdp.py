"""A client for the Chrome DevTools Protocol: one connection to the browser, shared by all of its targets."""

import asyncio
import contextlib
import itertools
import json
from collections.abc import AsyncIterator
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

_OPENING_SECONDS = 5

Json = dict[str, Any]


class CdpError(Exception):
    """The browser refused a command, or is gone."""


class Connection:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Json]] = {}

    async def call(self, session: str | None, method: str, /, **params: object) -> Json:
        """Answers arrive only while `events` is being read. There is no deadline: a page may sit in a dialog."""
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            await self._send(number, session, method, params)
            answer = await self._waiting[number]
        except ConnectionClosed as error:
            raise CdpError(str(error)) from error
        finally:
            del self._waiting[number]
        if "error" in answer:
            raise CdpError(f"{method}: {answer['error'].get('message')}")
        result: Json = answer["result"]
        return result

    async def tell(self, session: str | None, method: str, /, **params: object) -> None:
        """A command whose outcome does not matter."""
        with contextlib.suppress(ConnectionClosed):
            await self._send(next(self._ids), session, method, params)

    async def events(self) -> AsyncIterator[Json]:
        """Ends when the browser has gone. Whoever is still waiting for an answer must then be cancelled."""
        with contextlib.suppress(ConnectionClosed):
            async for text in self._socket:
                message = json.loads(text)
                if "method" in message:
                    yield message
                elif (waiting := self._waiting.get(message.get("id"))) and not waiting.done():
                    waiting.set_result(message)

    async def _send(self, number: int, session: str | None, method: str, params: Json) -> None:
        command = {"id": number, "method": method, "params": params}
        await self._socket.send(json.dumps(command | ({"sessionId": session} if session else {})))


@contextlib.asynccontextmanager
async def connected(port: int) -> AsyncIterator[Connection]:
    """Raises `CdpError`. Whatever the port answers, the connection goes to that port on this machine alone."""
    try:
        async with asyncio.timeout(_OPENING_SECONDS):
            path = urlsplit(json.loads(await asyncio.to_thread(_version, port))["webSocketDebuggerUrl"]).path
            socket = await connect(
                f"ws://127.0.0.1:{port}{path}",
                host="127.0.0.1",
                port=port,
                proxy=None,
                compression=None,
                max_size=None,
                ping_interval=None,
                close_timeout=0.5,
            )
    except (OSError, HTTPException, ValueError, LookupError, TypeError, WebSocketException) as error:
        raise CdpError(str(error) or type(error).__name__) from error
    async with socket:
        yield Connection(socket)


def _version(port: int) -> bytes:
    """Not aiohttp, which is large, and which an idle controller has not loaded."""
    with contextlib.closing(HTTPConnection("127.0.0.1", port, _OPENING_SECONDS)) as connection:
        connection.request("GET", "/json/version")
        return connection.getresponse().read(65536)
