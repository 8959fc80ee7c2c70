"""The most that the database and the logs take on disk, when far more is sent than they may hold.

Run as `python -m benchmarks.disk`; it needs 600 MB of temporary space. Exits 1 if a cap is passed.
"""

import contextlib
import shutil
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.hook import tool_call
from benchmarks.running import MB, Figure, Running, installed, report
from companion.controller import logs
from companion.store import database

MIB = 2**20
CAPS_MIB = {database.FILE_NAME: 256, f"{database.FILE_NAME}-wal": 20, logs.FILE_NAME: 3}
SENT_BYTES, LOGGED_BYTES = 280 * MB, 8 * MB
SESSIONS = 20

_LONG_NAME = "NoSuchEvent " * 200  # the log names an event that it can't use


@contextlib.contextmanager
def peaks(folder: Path) -> Iterator[Counter[str]]:
    """The largest sizes seen, looking every 10 ms. A log counts with its older files."""
    largest: Counter[str] = Counter()
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            sizes: Counter[str] = Counter()
            with contextlib.suppress(FileNotFoundError):
                for file in folder.iterdir():
                    sizes[file.name.rstrip(".0123456789")] += file.stat().st_size
                largest.update(sizes - largest)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield largest
    finally:
        done.set()
        watcher.join()


def fill_database(running: Running) -> None:
    text = ("the quick brown fox jumps over the lazy dog " * 50 + "\n") * 14
    edits = [{"old_string": text, "new_string": text.upper()}]
    for number in range(count := SENT_BYTES // (2 * len(text))):
        call = {"tool_name": "MultiEdit", "tool_input": {"file_path": f"notes/{number}.txt", "edits": edits}}
        running.send(f"session-{number % SESSIONS}", "PostToolUse", **call)
    if sum(session["steps"] for session in running.call("status")["sessions"]) != count:
        raise SystemExit("Some events were not journalled.")


def waits_until_empty(running: Running) -> list[float]:
    """Of another session's events, while the controller deletes the journal."""
    waits = [running.send("other", "PostToolUse", **tool_call(0))]
    with contextlib.closing(sqlite3.connect(running.state_dir / database.FILE_NAME)) as stored:
        while stored.execute("SELECT 1 FROM journal WHERE session_id > 'other' LIMIT 1").fetchall():
            waits.append(running.send("other", "PostToolUse", **tool_call(len(waits))))
    return waits


def main() -> None:
    with installed() as running, peaks(running.state_dir) as largest:
        file, aged = running.state_dir / database.FILE_NAME, running.home / "aged.sqlite"
        running.start()
        fill_database(running)
        for _ in range(LOGGED_BYTES // len(_LONG_NAME)):
            running.send_payload(_LONG_NAME, b"not JSON")
        running.advisor("stop")
        with contextlib.closing(sqlite3.connect(shutil.copy(file, aged))) as copy, copy:
            copy.execute("UPDATE journal SET at = at - 30 * 86400")

        running.start()
        began = time.perf_counter()
        running.call("forget")
        erasing, left = time.perf_counter() - began, file.stat().st_size

        running.advisor("stop")
        aged.replace(file)
        running.start()
        wait = max(waits_until_empty(running))
    report(
        [
            *(Figure(f"MiB at most in {name}", largest[name] / MIB, cap) for name, cap in CAPS_MIB.items()),
            Figure("ms for the slowest event while a full journal expires", wait),
            Figure("ms for `forget --all` of a full journal", erasing * 1000),
            Figure(f"MiB left in {database.FILE_NAME} after it", left / MIB),
        ]
    )


if __name__ == "__main__":
    main()
