"""How long one session's event waits while the controller does something large for someone else.

Run as `python -m benchmarks.neighbours`. Exits 1 if a target is missed.
"""

import argparse
import itertools
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import closing
from functools import partial

from benchmarks.hook import tool_call
from benchmarks.running import MB, Figure, Running, installed, report
from companion.core.notes import Note
from companion.store.store import Store

SESSIONS, NOTES = 500, 5000
MEDIAN_TARGET_MS = 10  # what any event may take
SLOWEST_TARGET_MS = 25
_PAUSE_SECONDS = 0.003

_RESULTS: dict[str, Callable[[], object]] = {
    "10 MB of lines": lambda: {"stdout": 'src/module.py:12: warning: "name" is unused\n' * (10 * MB // 44)},
    "10 MB in one line": lambda: {"stdout": "var a=b(c);" * (10 * MB // 11)},
    "10 MB of Chinese": lambda: {"stdout": "测试通过，没有错误。\n" * (10 * MB // 31)},
    "10 MB of small JSON values": lambda: [{"id": number, "ok": True} for number in range(10 * MB // 28)],
    "2 MB of lines": lambda: {"stdout": "src/module.py:12: warning: unused name\n" * (2 * MB // 39)},
    "100 KB of token=token=…": lambda: {"stdout": "token=" * (100_000 // 6)},
    "100 KB of passwords": lambda: {"stdout": "password=hunter22\n" * (100_000 // 18)},
}


def send_result(running: Running, name: str) -> tuple[float, float]:
    """When the whole hook began and ended."""
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": _RESULTS[name]()}
    payload, command = running.payload("PostToolUse", **call), running.hook_command("PostToolUse")
    return timed(partial(running.milliseconds, command, payload))


def timed(work: Callable[[], object]) -> tuple[float, float]:
    began = time.time()
    work()
    return began, time.time()


def fill_history(running: Running) -> None:
    with closing((store := Store(running.state_dir)).database), store.database.transaction():
        for number in range(NOTES):
            text = f"Step {number} changed a limit that the tests rely on. " * 8
            note = Note(severity="concern", text=text, evidence="limit = 3", source="reviewer")
            store.notes.add(f"session-{number % SESSIONS}", note, time.time())
    running.start()
    for number in range(SESSIONS):
        running.send(f"session-{number}", "UserPromptSubmit", prompt="Check every part.")


def beside(
    running: Running, other: Executor, name: str, work: Callable[[], tuple[float, float]], rounds: int
) -> Iterator[Figure]:
    """`work` runs in another process, or it would hold this one's interpreter lock."""
    waits, own, numbers = [], [], itertools.count()
    for _ in range(rounds):
        doing, sent = other.submit(work), []
        while not doing.done():
            sent.append((running.send("neighbour", "PostToolUse", **tool_call(next(numbers))), time.time()))
            time.sleep(_PAUSE_SECONDS)
        began, ended = doing.result()
        waits.append([wait for wait, at in sent if at > began and at - wait / 1000 < ended] or [0])
        own.append((ended - began) * 1000)
    every = [wait for one in waits for wait in one]
    yield Figure(f"ms for {name}", statistics.median(own))
    yield Figure("ms for a neighbour's event meanwhile, median", statistics.median(every), MEDIAN_TARGET_MS)
    yield Figure("ms for the slowest of them", statistics.median(map(max, waits)), SLOWEST_TARGET_MS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with installed() as running, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other:
        fill_history(running)
        works = {"a pause": partial(timed, partial(time.sleep, 0.2))}
        works |= {f"a hook with {name}": partial(send_result, running, name) for name in _RESULTS}
        works |= {
            f"status of {SESSIONS} sessions": partial(timed, partial(running.call, "status")),
            f"a search of {NOTES:,} notes": partial(timed, partial(running.call, "history", search="step 4999")),
            f"a list of {NOTES:,} notes": partial(timed, partial(running.call, "history", limit=NOTES)),
        }
        figures = [figure for name, work in works.items() for figure in beside(running, other, name, work, rounds)]
        if (steps := running.journalled_steps()) != rounds * len(_RESULTS):
            raise SystemExit(f"{steps} of {rounds * len(_RESULTS)} large results were journalled.")
    report(figures)


if __name__ == "__main__":
    main()
