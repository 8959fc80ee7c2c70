"""What an event costs at step 5,000 of a session, against step 500.

Run as `python -m benchmarks.long_session`. Exits 1 if the target is missed.
"""

import statistics
from collections.abc import Iterator

from benchmarks.hook import tool_call
from benchmarks.running import Figure, Running, installed, report

EARLY, LATE, SAMPLE = 500, 5000, 200
STEPS_PER_TURN = 40
TARGET = 1.2


def step(number: int) -> dict[str, object]:
    """Reads, edits, test runs and other commands in turn, on ever new files, so that every check's memory fills."""
    path = f"src/module_{number // 4}.py"
    edit = {"file_path": path, "old_string": f"limit = {number}", "new_string": f"limit = {number + 1}"}
    run = {"stdout": f"{number} passed in 0.12s", "exitCode": 0}
    kinds: list[dict[str, object]] = [
        {"tool_name": "Read", "tool_input": {"file_path": path}, "tool_response": f"limit = {number}\n" * 200},
        {"tool_name": "Edit", "tool_input": edit, "tool_response": {}},
        {"tool_input": {"command": f"pytest tests/test_{number}.py"}, "tool_response": run},
        {},
    ]
    return tool_call(number) | kinds[number % len(kinds)]


def work(running: Running, session: str) -> Iterator[float]:
    """An endless session. Each item is one more step, and the milliseconds that it took."""
    number = 0
    while True:
        running.send(session, "UserPromptSubmit", prompt=f"Raise the limits, from part {number} on.")
        for _ in range(STEPS_PER_TURN):
            yield running.send(session, "PostToolUse", **step(number := number + 1))
        running.send(session, "Stop", last_assistant_message="The limits are raised, and the tests pass.")


def main() -> None:
    with installed() as running:
        running.start()
        with running.reviewer():
            young, old = work(running, "young"), work(running, "old")
            for session, steps in ((old, LATE), (young, EARLY)):
                for _ in range(steps - SAMPLE // 2):
                    next(session)
            # They take turns, so that the machine's noise falls on both alike.
            pairs = [(next(young), next(old)) for _ in range(SAMPLE)]
    early, late = map(statistics.median, zip(*pairs, strict=True))
    report(
        [
            Figure(f"ms, median of {SAMPLE} events around step {EARLY:,}", early),
            Figure(f"ms, around step {LATE:,}", late),
            Figure("times as long", late / early, TARGET),
        ]
    )


if __name__ == "__main__":
    main()
