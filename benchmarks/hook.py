"""How long a host waits for one hook: a PostToolUse with a 1 KB result, whole process, against the real controller.

Run as `python -m benchmarks.hook`, with `--packaged COMMAND` for a frozen app. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from companion.system.relay import launch

BARE_PYTHON, NODE = "python -I -S -c pass", "node -e 0"
TARGETS = {BARE_PYTHON: 1.2, NODE: 0.6}
PACKAGED_TARGETS = {NODE: 1.0}
WARM_UP_ROUNDS = 10
SESSION = "benchmark"


class Bench:
    """A user with an empty home, who has installed the plugin."""

    def __init__(self, home: Path, command: list[str]) -> None:
        self.home, self.command = home, command
        self.env = launch.clean_environment(str(home))
        self.advisor("install", "--host", "zcode")

    def advisor(self, *arguments: str) -> bytes:
        return subprocess.check_output([*self.command, *arguments], env=self.env)

    def hook_command(self, event: str) -> list[str]:
        """As ZCode finds it."""
        [plugin] = json.loads((self.home / ".zcode/cli/config.json").read_bytes())["plugins"]["dirs"]
        hook = json.loads(Path(plugin, "hooks/hooks.json").read_bytes())["hooks"][event][0]["hooks"][0]
        return [hook["command"], *hook["args"]]

    def payload(self, event: str, **fields: object) -> bytes:
        return json.dumps({"hook_event_name": event, "session_id": SESSION, "cwd": str(self.home), **fields}).encode()

    def milliseconds(self, command: list[str], stdin: bytes) -> float:
        began = time.perf_counter()
        subprocess.run(command, input=stdin, env=self.env, capture_output=True, check=True)
        return (time.perf_counter() - began) * 1000

    def journalled_steps(self) -> int:
        [session] = json.loads(self.advisor("status", "--session", SESSION, "--json"))["sessions"]
        return int(session["steps"])


def tool_call(number: int) -> dict[str, object]:
    output = "".join(f"src/module_{number}_{line}.py: ok\n" for line in range(60))[:1024]
    return {
        "tool_name": "Bash",
        "tool_use_id": f"call_{number}",
        "tool_input": {"command": f"python check.py --part {number}"},
        "tool_response": {"stdout": output, "stderr": "", "interrupted": False, "exitCode": 0},
    }


def measure(bench: Bench, node: str, rounds: int) -> dict[str, float]:
    """Medians in milliseconds. The commands take turns, so that the machine's noise falls on all alike."""
    prompt = bench.payload("UserPromptSubmit", prompt="Check every part.")
    bench.milliseconds(bench.hook_command("UserPromptSubmit"), prompt)  # starts the controller
    hook = bench.hook_command("PostToolUse")
    commands = {"hook": hook, BARE_PYTHON: [hook[0], "-I", "-S", "-c", "pass"], NODE: [node, "-e", "0"]}
    times: dict[str, list[float]] = {name: [] for name in commands}
    for number in range(WARM_UP_ROUNDS + rounds):
        payload = bench.payload("PostToolUse", **tool_call(number))
        for name in sorted(commands, reverse=number % 2 == 1):
            times[name].append(bench.milliseconds(commands[name], payload))
    if (steps := bench.journalled_steps()) != WARM_UP_ROUNDS + rounds:
        sys.exit(f"{steps} of {WARM_UP_ROUNDS + rounds} events were journalled, so the times mean nothing.")
    return {name: statistics.median(values[WARM_UP_ROUNDS:]) for name, values in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--packaged", type=os.path.abspath, metavar="COMMAND", help="a frozen app's zcode-advisor")
    options = parser.parse_args()
    rounds, targets = options.rounds, PACKAGED_TARGETS if options.packaged else TARGETS
    node = shutil.which("node") or sys.exit("node is not installed")
    with tempfile.TemporaryDirectory() as home:
        bench = Bench(Path(home), [options.packaged] if options.packaged else [sys.executable, "-m", "companion"])
        try:
            medians = measure(bench, node, rounds)
        finally:
            bench.advisor("stop")
    print(f"Median of {rounds} runs; Python {sys.version.split()[0]}, {sys.platform}, {os.cpu_count()} cores")
    print(f"{'hook':22}{medians['hook']:6.2f} ms")
    ratios = {name: medians["hook"] / medians[name] for name in targets}
    for name, target in targets.items():
        print(f"{name:22}{medians[name]:6.2f} ms   the hook takes {ratios[name]:.2f} times this; target {target}")
    if any(ratios[name] > target for name, target in targets.items()):
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
