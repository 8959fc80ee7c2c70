"""An endpoint with its key, and a model there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

Protocol = Literal["openai", "responses", "anthropic"]


@dataclass(frozen=True)
class Network:
    proxy: str = field(default="", repr=False)  # may hold a password
    no_proxy: str = ""
    ca_file: str = ""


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
    key_variable: str = ""  # the environment variable that held the key, if one did

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def masked_key(self) -> str:
        """Enough to tell two keys apart, and nothing of a short one."""
        return f"{self.api_key[:3]}…{self.api_key[-4:]}" if len(self.api_key) >= 20 else "…"


@dataclass(frozen=True)
class Target:
    provider: Provider
    model: str
    variant: str = ""  # a reasoning level
