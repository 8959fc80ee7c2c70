"""Starting and recognising processes."""

from collections.abc import Mapping, Sequence


def spawn_detached(argv: Sequence[str], env: Mapping[str, str]) -> object:
    raise NotImplementedError


def clean_environment() -> dict[str, str]:
    raise NotImplementedError
