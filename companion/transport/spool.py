"""Events that no controller took."""

from collections.abc import Iterator

from companion.transport.server import HookRequest


class SpooledEvent:
    request: HookRequest

    def discard(self) -> None:
        raise NotImplementedError


def pending() -> Iterator[SpooledEvent]:
    raise NotImplementedError


def has_pending() -> bool:
    raise NotImplementedError


def clear() -> None:
    raise NotImplementedError
