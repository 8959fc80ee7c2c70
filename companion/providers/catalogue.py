"""The third-party providers that the user has set up in ZCode."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from companion.core.messages import Message, Problem
from companion.providers.provider import Provider

__all__ = ["Catalogue", "Excluded", "Provider", "load_catalogue"]


@dataclass(frozen=True)
class Excluded:
    id: str
    name: str
    reason: Message


@dataclass(frozen=True)
class Catalogue:
    usable: tuple[Provider, ...] = ()
    excluded: tuple[Excluded, ...] = ()
    problems: tuple[Problem, ...] = ()
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    files: tuple[Path, ...] = ()


def load_catalogue(env: Mapping[str, str]) -> Catalogue:
    raise NotImplementedError
