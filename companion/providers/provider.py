"""An endpoint with its key, and a model there."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from companion.core.messages import Message

Protocol = Literal["openai", "responses", "anthropic"]

PATHS: dict[Protocol, str] = {"openai": "/chat/completions", "responses": "/responses", "anthropic": "/messages"}
MIN_SECRET_CHARS = 8  # hiding a shorter key, such as "ollama", would hide ordinary words

_PLACEHOLDER = re.compile(
    r"(?:sk-)?(?:[x*.…_-]{3,}|<.*>|\$\{.*\}|\{.*\}|\$[a-z_]+|%[a-z_]+%|(?:your|replace|paste|insert)[-_ ][a-z_ -]*"
    r"|(?:api[-_ ]?)?key[-_ ]here|api[-_ ]?key|change[-_]?me|placeholder|todo|(?:你的|您的|请|在此|填).*|)",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile("auth|key|token|secret|cookie|password|sig", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

_BAD_URL = Message(
    "its URL is not a complete http:// or https:// address, or has a user name in it",
    "它的 URL 不是完整的 http:// 或 https:// 地址，或其中带有用户名",
)
_NO_KEY = Message("it has no API key, or only a placeholder", "它没有 API 密钥，或只填了占位符")
_BAD_KEY = Message(
    "its API key has a space, a line break or a non-ASCII character in it", "它的 API 密钥含有空格、换行或非 ASCII 字符"
)
_BAD_HEADER = Message("one of its custom headers is not valid in HTTP", "它的某个自定义请求头不符合 HTTP 规范")


@dataclass(frozen=True)
class Network:
    proxy: str = field(default="", repr=False)  # may hold a password
    no_proxy: str = ""
    ca_file: str = ""


@dataclass(frozen=True)
class ModelSpec:
    """What the user has told ZCode about a model."""

    max_output: int = 0  # 0: unknown
    reasoning_map: str = ""  # an expression that turns `reasoningLevel` into fields of a request


@dataclass(frozen=True)
class Provider:
    id: str
    name: str
    protocol: Protocol
    base_url: str = field(repr=False)  # its query may hold a token
    api_key: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    models: tuple[str, ...] = ()
    network: Network = Network()
    specs: Mapping[str, ModelSpec] = field(default_factory=dict, hash=False)
    key_variable: str = ""  # the environment variable that held the key, if one did

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def masked_key(self) -> str:
        """Enough to tell two keys apart, and nothing of a short one."""
        return f"{self.api_key[:3]}…{self.api_key[-4:]}" if len(self.api_key) >= 20 else "…"

    @property
    def fault(self) -> Message | None:
        """Why no request can be made, if that is so."""
        if not _is_endpoint(self.base_url):
            return _BAD_URL
        if is_placeholder(self.api_key):
            return _NO_KEY
        if not re.fullmatch("[!-~]+", self.api_key):
            return _BAD_KEY
        if not all(_HEADER_NAME.fullmatch(name) and value.isprintable() for name, value in self.headers.items()):
            return _BAD_HEADER
        return None

    @property
    def secrets(self) -> frozenset[str]:
        found = {self.api_key, *_url_secrets(self.base_url), *_url_secrets(self.network.proxy)}
        for name, value in self.headers.items():
            if _SECRET_NAME.search(name):
                found |= {value, value.rpartition(" ")[2]}  # with and without "Bearer"
        return frozenset(secret for secret in found if len(secret) >= MIN_SECRET_CHARS and not is_placeholder(secret))

    def url(self, path: str) -> str:
        """The address of `path`. The base may be a full endpoint, and may have a query, as Azure's do."""
        parts = urlsplit(self.base_url)
        root = parts.path.rstrip("/")
        if root.endswith(PATHS[self.protocol]):
            root = root.removesuffix(PATHS[self.protocol])
        elif self.protocol == "anthropic":
            root = root.removesuffix("/v1") + "/v1"
        return parts._replace(path=root + path, fragment="").geturl()


@dataclass(frozen=True)
class Target:
    provider: Provider
    model: str
    variant: str = ""  # a reasoning level

    @property
    def label(self) -> str:
        return f"{self.provider.id}/{self.model}"

    @property
    def spec(self) -> ModelSpec:
        return self.provider.specs.get(self.model, ModelSpec())

    def room(self, max_tokens: int) -> int:
        """As many output tokens as were asked for and the model can give."""
        return min(max_tokens, self.spec.max_output or max_tokens)


def is_placeholder(key: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(key))


def _is_endpoint(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and parts.username is None and url.isprintable() and " " not in url


def _url_secrets(url: str) -> list[str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return []
    password = parts.password or ""
    return [password, unquote(password), *(v for name, v in parse_qsl(parts.query) if _SECRET_NAME.search(name))]
