"""The time that old data is deleted by."""

import time
from collections import deque
from collections.abc import Callable

_DOUBTED_HOURS = 24


class WaryClock:
    """The time of day, but a leap forwards is believed only after a day of running.

    A wrong clock, even for a moment, would otherwise make all that a live session has done look expired.
    """

    def __init__(self, wall: Callable[[], float] = time.time, running: Callable[[], float] = time.monotonic) -> None:
        self._wall, self._running = wall, running
        self._least_leads: deque[tuple[int, float]] = deque()  # of the wall clock over the other, for each hour

    def read(self) -> float:
        """Call it often: it knows only of the settings of the clock that it has seen."""
        running = self._running()
        hour, lead, leads = int(running // 3600), self._wall() - running, self._least_leads
        if leads and leads[-1][0] == hour:
            lead = min(lead, leads.pop()[1])
        leads.append((hour, lead))
        if len(leads) > _DOUBTED_HOURS + 1:
            leads.popleft()
        return running + min(lead for _, lead in leads)
