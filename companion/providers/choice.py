"""Which provider and model the settings name."""

from collections.abc import Mapping, Sequence

from companion.core.messages import Problem
from companion.providers.catalogue import Catalogue
from companion.providers.provider import Provider, Target

__all__ = ["Target", "choose", "environment_provider", "warnings"]


def environment_provider(env: Mapping[str, str], api_key_env: Sequence[str]) -> Provider | None:
    raise NotImplementedError


def choose(
    catalogue: Catalogue, env: Mapping[str, str], api_key_env: Sequence[str], provider: str, model: str
) -> Target | None:
    raise NotImplementedError


def warnings(target: Target) -> list[Problem]:
    raise NotImplementedError
