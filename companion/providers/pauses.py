"""Leaving a failing provider alone for a while, so that nobody waits on it."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from companion.core.messages import Message
from companion.providers.failures import Cause, ModelError
from companion.providers.provider import Provider

FAILURES_BEFORE_PAUSE = 3
FIRST_PAUSE_SECONDS = 60.0
LONGEST_PAUSE_SECONDS = 1800.0

Clock = Callable[[], float]


@dataclass(frozen=True)
class Pause:
    cause: Cause
    seconds: float  # still to go
    message: Message  # the failure that led to it


@dataclass
class _Streak:
    failures: int = 0
    pause: Pause | None = None  # the latest, at its full length
    since: tuple[float, ...] = ()


class Pauses:
    def __init__(
        self, on_change: Callable[[], None] | None = None, clocks: tuple[Clock, ...] = (time.monotonic, time.time)
    ) -> None:
        self._on_change = on_change or (lambda: None)
        self._clocks = clocks
        self._streaks: dict[Hashable, _Streak] = {}

    def of(self, provider: Provider) -> Pause | None:
        streak = self._streaks.get(_identity(provider))
        if streak is None or streak.pause is None:
            return None
        # The monotonic clock stops during sleep, and the wall clock can be set back: believe whichever went further.
        elapsed = max(clock() - start for clock, start in zip(self._clocks, streak.since, strict=True))
        left = streak.pause.seconds - elapsed
        return Pause(streak.pause.cause, left, streak.pause.message) if left > 0 else None

    def succeeded(self, provider: Provider) -> None:
        streak = self._streaks.pop(_identity(provider), None)
        if streak and streak.pause:
            self._on_change()

    def failed(self, provider: Provider, error: ModelError) -> None:
        """Calls that fail during a pause were probes or already under way, and don't lengthen it."""
        if error.cause is None or self.of(provider):
            return
        streak = self._streaks.setdefault(_identity(provider), _Streak())
        streak.failures += 1
        asked = error.retry_after or 0
        lasting = error.cause in ("key", "balance") or asked >= FIRST_PAUSE_SECONDS
        if lasting or streak.pause or streak.failures >= FAILURES_BEFORE_PAUSE:
            seconds = max(2 * streak.pause.seconds if streak.pause else FIRST_PAUSE_SECONDS, asked)
            streak.pause = Pause(error.cause, min(seconds, LONGEST_PAUSE_SECONDS), error.message)
            streak.since = tuple(clock() for clock in self._clocks)
            self._on_change()


def _identity(provider: Provider) -> Hashable:
    """All that the user might correct, so that a correction works at once."""
    return provider.base_url, provider.protocol, provider.api_key, tuple(provider.headers.items()), provider.network
