"""Whether the controller grows over 100,000 events: one endless session, and a new short one every 50 steps.

Run as `python -m benchmarks.growth`. Exits 1 if a target is missed.
"""

import argparse
import itertools
from collections.abc import Iterator

from benchmarks.in_use import MEMORY_TARGET_MB, used_controller
from benchmarks.long_session import work
from benchmarks.running import MB, Figure, Running, report

STEPS_PER_SESSION = 50
READINGS = 5  # the first comes once the caches, such as that of the latest sessions, are full
GROWTH_TARGET_MB = 1  # none, but for the allocator's own ups and downs


def steps(running: Running) -> Iterator[float]:
    """The endless session and every tenth other one have a reviewer. With more, a run would take ten minutes."""
    endless, reviewer = work(running, "endless"), running.forwarded
    for number in itertools.count():
        running.forwarded = {} if number % 10 else reviewer
        yield from itertools.islice(work(running, f"session-{number}"), STEPS_PER_SESSION)
        running.forwarded = reviewer
        yield from itertools.islice(endless, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    share = parser.parse_args().events // READINGS
    sizes, figures = [], []
    with used_controller(is_served=True, is_attached=False) as running:
        process, coming = running.process, steps(running)
        for reading in range(1, READINGS + 1):
            took = sum(itertools.islice(coming, share)) / share
            sizes.append(process.memory_info().rss / MB)
            name = f"MB resident after {reading * share:,} events ({took:.2f} ms each, {process.num_threads()} threads)"
            figures.append(Figure(name, sizes[-1], MEMORY_TARGET_MB))
    report(
        [*figures, Figure("MB of growth from the first reading to the last", sizes[-1] - sizes[0], GROWTH_TARGET_MB)]
    )


if __name__ == "__main__":
    main()
