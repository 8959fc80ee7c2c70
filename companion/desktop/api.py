"""The panel API and the settings page over HTTP. What a route does is up to the backend."""

import asyncio
import contextlib
import json
import logging
import socket
from collections.abc import AsyncIterator, Callable
from typing import Any, Protocol

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.log import server_logger
from aiohttp.typedefs import Handler

from companion.core.messages import Message, Problem, UserError
from companion.desktop.access import Access
from companion.system import paths

MAX_BODY_BYTES = 64 * 1024
LINES = "application/x-ndjson"

_HEARTBEAT_SECONDS = 15  # WebKit gives up on a request that is silent for a minute
_CLOSING_SECONDS = 0.5
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Not `mimetypes`: it reads the Windows registry, where .js is often text/plain.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".png": "image/png"}
_STATUSES = {
    "forbidden": 403,
    "unknown_operation": 404,
    "wrong_method": 405,
    "conflict": 409,
    "too_large": 413,
    "internal_error": 500,
}

_FOREIGN = Message("Only pages of {origin} may use this server.", "只有 {origin} 的页面可以使用此服务。")
_NO_TOKEN = Message("X-Advisor-Token is missing or wrong.", "X-Advisor-Token 缺失或不正确。")
_BAD_CODE = Message("This link has been used, or has run out.", "此链接已被使用或已过期。")
_NO_ROUTE = Message("There is no such route.", "没有这个路由。")
_WRONG_METHOD = Message("This route takes {method}.", "此路由只接受 {method}。")
_TOO_LARGE = Message("The body is larger than 64 KB.", "请求体超过 64 KB。")
_NOT_JSON = Message("The body must be one JSON object, in UTF-8.", "请求体必须是一个 UTF-8 编码的 JSON 对象。")

Json = dict[str, Any]


class Backend(Protocol):
    def method_of(self, name: str) -> str | None:
        """GET or POST; None if the panel has no such operation."""

    def start(
        self, name: str, arguments: Json, progress: Callable[[Json], None], left: asyncio.Event
    ) -> asyncio.Future[Json]:
        """Gives `{"result": …}` or `{"error": …}`. It runs to its end even if the client leaves."""

    def refusal(self, problem: Problem) -> Json: ...


class Api:
    def __init__(self, access: Access, backend: Backend) -> None:
        self._access, self._backend = access, backend
        self._hosts: list[str] = []
        folder = paths.bundled("inject") / "settings"
        files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.stem != "dialog"}
        # Read now, so that an upgrade in place can't pair a newer page with this controller.
        self._files = {
            name: (file.read_bytes(), _TYPES[file.suffix])
            for name, file in (files | {"icon.png": paths.bundled("assets") / "icon.png"}).items()
            if file.suffix in _TYPES
        }

    @contextlib.asynccontextmanager
    async def serving(self, listener: socket.socket, first: socket.socket) -> AsyncIterator[None]:
        """`first` is a connection that has been accepted already."""
        self._hosts = [f"{name}:{listener.getsockname()[1]}" for name in ("127.0.0.1", "localhost")]
        app = web.Application(middlewares=[self._guard], client_max_size=MAX_BODY_BYTES)
        app.on_response_prepare.append(_add_headers)
        app.router.add_route("*", "/api/{name:.*}", self._operate)
        app.router.add_post("/token", self._trade)
        app.router.add_get("/{name:.*}", self._send_file)
        server_logger.addFilter(_quotes_no_request)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=_CLOSING_SECONDS)
        await runner.setup()
        try:
            assert runner.server is not None
            await web.SockSite(runner, listener).start()
            await asyncio.get_running_loop().connect_accepted_socket(runner.server, first)
            yield
        finally:
            await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            # Another name that leads here is DNS rebinding; another origin is a foreign page.
            host = request.headers.get("Host", "")
            if host not in self._hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
                raise UserError("forbidden", _FOREIGN.format(origin=f"http://{self._hosts[0]}"))
            return await handler(request)
        except UserError as error:
            return _respond(self._backend.refusal(error.problem))

    async def _send_file(self, request: web.Request) -> web.Response:
        body, kind = self._files.get(request.match_info["name"] or "index.html", (None, None))
        if body is None:
            raise UserError("unknown_operation", _NO_ROUTE)
        return web.Response(body=body, content_type=kind, charset="utf-8")

    async def _trade(self, request: web.Request) -> web.Response:
        token = self._access.trade(str((await _body(request)).get("code")))
        if token is None:
            raise UserError("forbidden", _BAD_CODE)
        return _respond({"result": {"token": token}})

    async def _operate(self, request: web.Request) -> web.StreamResponse:
        if not self._access.accepts(request.headers.get("X-Advisor-Token", "")):
            raise UserError("forbidden", _NO_TOKEN)
        name = request.match_info["name"]
        if (method := self._backend.method_of(name)) is None:
            raise UserError("unknown_operation", _NO_ROUTE)
        if request.method != method:
            raise UserError("wrong_method", _WRONG_METHOD.format(method=method))
        arguments = dict(request.query) if method == "GET" else await _body(request)
        left = asyncio.Event()
        try:
            if request.headers.get("Accept") == LINES:
                return await self._stream(request, name, arguments, left)
            return _respond(await asyncio.shield(self._backend.start(name, arguments, lambda _: None, left)))
        finally:
            left.set()

    async def _stream(
        self, request: web.Request, name: str, arguments: Json, left: asyncio.Event
    ) -> web.StreamResponse:
        """A line for each step of progress, then one with the answer. Blank lines keep the connection alive."""
        updates: asyncio.Queue[Json | None] = asyncio.Queue()
        answer = self._backend.start(name, arguments, lambda update: updates.put_nowait({"progress": update}), left)
        answer.add_done_callback(lambda _: updates.put_nowait(None))
        response = web.StreamResponse(headers={"Content-Type": LINES})
        await response.prepare(request)
        while True:
            try:
                update = await asyncio.wait_for(updates.get(), _HEARTBEAT_SECONDS)
            except TimeoutError:
                await response.write(b"\n")
                continue
            await response.write(json.dumps(update or answer.result()).encode() + b"\n")
            if update is None:
                return response


async def _body(request: web.Request) -> Json:
    try:
        value = json.loads(await request.read() or "{}")
    except web.HTTPRequestEntityTooLarge as error:
        raise UserError("too_large", _TOO_LARGE) from error
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise UserError("bad_request", _NOT_JSON)
    return value


def _respond(answer: Json) -> web.Response:
    return web.json_response(answer, status=_STATUSES.get(answer["error"]["code"], 400) if "error" in answer else 200)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _quotes_no_request(record: logging.LogRecord) -> bool:
    """The error for a malformed request quotes it, token and all."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
