"""HTTP to a provider: its key, ZCode's proxy and CA, and a limit on what comes back."""

import asyncio
import ssl
from collections.abc import AsyncGenerator
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import truststore

import companion
from companion.core.messages import Message
from companion.providers.failures import failure, refusal, reports_error
from companion.providers.lenient import Json
from companion.providers.provider import Provider
from companion.providers.stream import BodyReader, decode_objects

MAX_RESPONSE_BYTES = 16 * 2**20
MAX_ERROR_BYTES = 64 * 2**10
CONNECT_SECONDS = 15

_TOO_LARGE = Message("it sent more than 16 MB", "返回内容超过 16 MB")
_NOT_JSON = Message(
    "it sent neither JSON nor events; does the URL lack `/v1`?", "返回的既不是 JSON 也不是事件流；URL 是否缺少 `/v1`？"
)
_BAD_PROXY = Message("only an http:// or https:// proxy can be used", "只能使用 http:// 或 https:// 代理")
_BAD_CA = Message("the CA file {path} can't be read as PEM", "无法按 PEM 格式读取 CA 文件 {path}")
_REDIRECT = "a redirect, which is never followed; use the final URL"


class Connections:
    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None
        self._trust: dict[str, ssl.SSLContext] = {}

    async def exchange(self, provider: Provider, url: str, body: Json | None = None) -> AsyncGenerator[Json]:
        """POST the body, or GET without one, and yield the answer's objects as they come."""
        try:
            async with self._open().request(
                "GET" if body is None else "POST",
                url,
                json=body,
                headers=_headers(provider),
                proxy=_proxy(provider),
                ssl=await self._tls(provider),
                allow_redirects=False,  # the key is for this endpoint alone
            ) as response:
                if response.status >= 300:
                    raise refusal(provider, response.status, await _error_body(response), response.headers)
                async for value in _objects(provider, response):
                    if reports_error(value):
                        raise refusal(provider, 200, value, response.headers)
                    yield value
        except (aiohttp.ClientError, OSError, ValueError) as error:
            lasting = isinstance(error, aiohttp.ClientSSLError | ValueError)
            raise failure(provider, "network", str(error) or type(error).__name__, transient=not lasting) from None

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def _open(self) -> aiohttp.ClientSession:
        self._session = self._session or aiohttp.ClientSession(
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            trust_env=False,  # like ZCode, ignore HTTP_PROXY; also .netrc
        )
        return self._session

    async def _tls(self, provider: Provider) -> ssl.SSLContext | bool:
        if urlsplit(provider.base_url).scheme != "https":
            return True
        ca_file = provider.network.ca_file
        if ca_file not in self._trust:
            context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            try:
                if ca_file:
                    await asyncio.to_thread(context.load_verify_locations, ca_file)
            except OSError:
                raise failure(provider, "network", _BAD_CA.format(path=ca_file)) from None
            self._trust[ca_file] = context
        return self._trust[ca_file]


def _headers(provider: Provider) -> dict[str, str]:
    headers = {"authorization": f"Bearer {provider.api_key}", "user-agent": f"zcode-advisor/{companion.__version__}"}
    if provider.protocol == "anthropic":
        headers |= {"x-api-key": provider.api_key, "anthropic-version": "2023-06-01"}
    return headers | {name.lower(): value for name, value in provider.headers.items()}


def _proxy(provider: Provider) -> str | None:
    network = provider.network
    exempt = network.no_proxy.replace("*.", ".").replace(";", ",").replace(",", " ").split()
    address = urlsplit(provider.base_url).netloc
    if not network.proxy or "*" in exempt or proxy_bypass_environment(address, {"no": ",".join(exempt)}):
        return None
    if not network.proxy.lower().startswith(("http://", "https://")):
        raise failure(provider, "network", _BAD_PROXY)
    return network.proxy


async def _objects(provider: Provider, response: aiohttp.ClientResponse) -> AsyncGenerator[Json]:
    reader, size, found = BodyReader(), 0, False
    while not reader.done:
        chunk = await response.content.readany()
        size += len(chunk)
        if size > MAX_RESPONSE_BYTES:
            raise failure(provider, "server", _TOO_LARGE)
        for value in reader.feed(chunk):
            found = True
            yield value
            await asyncio.sleep(0)  # a read of buffered data gives neither hooks nor the deadline a turn
        if not chunk:
            break
    if not found and not reader.done and reader.is_stream is not None:
        raise failure(provider, "server", _NOT_JSON)


async def _error_body(response: aiohttp.ClientResponse) -> Json | str:
    if response.status < 400:
        return _REDIRECT
    try:
        content = await response.content.readexactly(MAX_ERROR_BYTES)
    except asyncio.IncompleteReadError as short:
        content = short.partial
    text = content.decode(errors="replace").strip().removeprefix("data:")
    return next(decode_objects(text), (response.reason or "") if text.startswith("<") else text)
