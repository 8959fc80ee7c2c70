"""How close a two-round council of four comes to its critical path, and how fast other sessions' hooks stay meanwhile.

Run as `python -m benchmarks.council`. Exits 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.hook import SESSION, WARM_UP_ROUNDS, Bench, tool_call
from companion.council.report import SECTIONS, TITLE

# Seconds for each round. A different member is the slowest in each.
MEMBERS = {"a": (1.0, 2.0), "b": (2.0, 0.5), "c": (0.5, 1.0), "d": (1.5, 1.5)}
CHAIR_SECONDS = 1.0
CRITICAL_PATH = sum(map(max, zip(*MEMBERS.values(), strict=True))) + CHAIR_SECONDS
TIME_TARGET, HOOK_TARGET = 1.15, 1.15
PROJECT_FILES = 200
HOOK_GAP_SECONDS = 0.02

_TURN = "The queue in `src/part_7.py:3` is enough for now. " * 80
_REPORT = "\n".join([TITLE, *(f"### {name}\n{_TURN[:800]}" for name in SECTIONS)])
_SEARCH = {"id": "1", "function": {"name": "grep", "arguments": '{"pattern": "def step_7_1\\\\d"}'}}


class Models(BaseHTTPRequestHandler):
    """In each turn a member searches the project, and then takes its time to answer."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        roles = [message["role"] for message in request["messages"]]
        message: dict[str, object] = {"tool_calls": [_SEARCH]}
        if request["model"] == "chair":
            time.sleep(CHAIR_SECONDS)
            message = {"content": _REPORT}
        elif roles[-1] == "tool":
            time.sleep(MEMBERS[request["model"]][roles.count("user") - 1])
            message = {"content": _TURN}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    def log_message(self, *_: object) -> None:
        pass


class CouncilBench(Bench):
    def __init__(self, home: Path, port: int) -> None:
        super().__init__(home, [sys.executable, "-m", "companion"])
        self.project = home / "project"
        (self.project / "src").mkdir(parents=True)
        for number in range(PROJECT_FILES):
            code = "".join(f"def step_{number}_{line}(queue):\n    return queue.pop()\n" for line in range(100))
            (self.project / f"src/part_{number}.py").write_text(code)
        settings = {"council": {"members": [{"model": name} for name in MEMBERS]}, "maxReviewsPerTurn": 0}
        (home / ".zcode/advisor.config.json").write_text(json.dumps(settings))
        endpoint = {"BASE_URL": f"http://127.0.0.1:{port}/v1", "API_KEY": "benchmark", "MODEL": "chair"}
        self.env |= {f"ZCODE_ADVISOR_{name}": value for name, value in endpoint.items()}
        self._numbers = itertools.count()

    def council_seconds(self, session: str) -> float:
        """From the start of the prompt's hook to its end."""
        fields = {"prompt": "/council Is the queue enough?", "session_id": session, "cwd": str(self.project)}
        return (
            self.milliseconds(self.hook_command("UserPromptSubmit"), self.payload("UserPromptSubmit", **fields)) / 1000
        )

    def hook_times(self) -> Iterator[float]:
        command = self.hook_command("PostToolUse")
        for number in self._numbers:
            time.sleep(HOOK_GAP_SECONDS)
            yield self.milliseconds(command, self.payload("PostToolUse", **tool_call(number)))

    def reports(self) -> int:
        log = (self.home / ".zcode/advisor").rglob("*.log")
        return sum(file.read_text(encoding="utf-8").count("done after 9 dispatches") for file in log)


def measure(bench: CouncilBench, runs: int) -> tuple[list[float], list[float], list[float]]:
    """Councils and quiet spells take turns, so that the machine's noise falls on both alike."""
    bench.milliseconds(bench.hook_command("UserPromptSubmit"), bench.payload("UserPromptSubmit", prompt="Check it."))
    bench.advisor("on", "--session", SESSION)  # waits until the controller is up
    hooks = bench.hook_times()
    list(itertools.islice(hooks, WARM_UP_ROUNDS))
    councils: list[float] = []
    during: list[float] = []
    quiet: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        for number in range(runs):
            council = pool.submit(bench.council_seconds, f"council-{number}")
            while not council.done():
                during.append(next(hooks))
            councils.append(council.result())
            quiet += itertools.islice(hooks, len(during) - len(quiet))
    reports, lost = bench.reports(), WARM_UP_ROUNDS + len(during) + len(quiet) - bench.journalled_steps()
    if reports != runs or lost:
        sys.exit(f"{reports} of {runs} councils reported, and {lost} events were lost, so the times mean nothing.")
    return councils, during, quiet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as home, ThreadingHTTPServer(("127.0.0.1", 0), Models) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        bench = CouncilBench(Path(home), server.server_port)
        try:
            councils, during, quiet = measure(bench, runs)
        finally:
            bench.advisor("stop")
            server.shutdown()
    seconds = statistics.median(councils)
    time_ratio, hook_ratio = seconds / CRITICAL_PATH, statistics.median(during) / statistics.median(quiet)
    print(f"Median of {runs} councils; Python {sys.version.split()[0]}, {sys.platform}, {os.cpu_count()} cores")
    print(
        f"council {seconds:.2f} s: {time_ratio:.3f} times its critical path of {CRITICAL_PATH} s; target {TIME_TARGET}"
    )
    for name, times in (("with a council", during), ("without", quiet)):
        slow = statistics.quantiles(times, n=20)[-1]
        print(f"hook {name:15}{statistics.median(times):6.2f} ms, 95th percentile {slow:.2f} ms, {len(times)} runs")
    print(f"a hook takes {hook_ratio:.2f} times as long during a council; target {HOOK_TARGET}")
    if time_ratio > TIME_TARGET or hook_ratio > HOOK_TARGET:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
