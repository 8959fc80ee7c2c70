"""A hook's time, and the idle controller's cost, as people run it: with a reviewer, the panel and a badge.

Run as `python -m benchmarks.in_use`, with `chromium` and `node` on PATH. Exits 1 if a target is missed.
"""

import argparse
import contextlib
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

from benchmarks import hook
from benchmarks.running import MB, Figure, Running, installed, report
from tests.support.chromium import Chromium, stand_in

MEMORY_TARGET_MB, CORE_TARGET_PERCENT = 75, 0.2
_SETTLING_SECONDS = 3


def use(running: Running) -> None:
    """A reviewed turn, and what the settings window asks for: both load code that then stays in memory."""
    running.send(hook.SESSION, "UserPromptSubmit", prompt="Check every part.")
    for number in range(20):
        edit = {"file_path": f"src/part_{number}.py", "old_string": "limit = 1", "new_string": "limit = 2"}
        running.send(hook.SESSION, "PostToolUse", tool_name="Edit", tool_input=edit, tool_response={})
    running.send(hook.SESSION, "Stop", last_assistant_message="Every part is checked.")
    if not running.session(hook.SESSION)["reviews"]:
        sys.exit("The turn was not reviewed.")
    address = urlsplit(running.call("status")["controller"]["url"]).netloc
    token = {"X-Advisor-Token": (running.state_dir / "run/panel-token").read_text(encoding="ascii")}
    for path in ("/", *(f"/api/{name}" for name in ("doctor", "days", "history", "providers", "settings", "sent"))):
        with contextlib.closing(HTTPConnection(address)) as connection:
            connection.request("GET", path, headers=token)
            if (status := connection.getresponse().status) != 200:
                sys.exit(f"The panel answered {path} with {status}.")


@contextlib.contextmanager
def used_controller(*, is_served: bool, is_attached: bool) -> Iterator[Running]:
    with contextlib.ExitStack() as parts:
        ending = parts.enter_context(contextlib.ExitStack())
        running = parts.enter_context(installed())
        if is_served:
            serve = subprocess.Popen([*running.command, "serve"], env=running.env, stdout=subprocess.DEVNULL)
            ending.callback(serve.wait)
            running.wait_until_up()
        running.start()
        parts.enter_context(running.reviewer())
        use(running)
        if is_attached:
            url = f"{stand_in(running.home).as_uri()}?sessions={hook.SESSION}"
            browser = parts.enter_context(Chromium(running.home / "profile", url))
            running.call("attach", port=browser.port)
            browser.page().until("""document.querySelector('[data-zcode-advisor][data-state="on"]')""", 60)
        yield running


def hook_times(rounds: int) -> Iterator[Figure]:
    node = shutil.which("node") or sys.exit("node is not installed")
    with used_controller(is_served=True, is_attached=True) as running:
        running.call("forget")  # `measure` counts the session's steps
        medians = hook.measure(running, node, rounds)
    yield Figure(f"ms for a hook with a reviewer and a badge, median of {rounds}", medians["hook"])
    for name, target in hook.TARGETS.items():
        yield Figure(f"times `{name}` ({medians[name]:.2f} ms)", medians["hook"] / medians[name], target)


def idle_costs(seconds: float) -> Iterator[Figure]:
    """Four controllers, each in a home of its own, idle through the same seconds."""
    with contextlib.ExitStack() as stack:
        processes: dict[str, psutil.Process] = {}
        for starter, is_served in {"started by a hook": False, "`serve`": True}.items():
            for state, is_attached in {"looking for ZCode": False, "attached": True}.items():
                running = stack.enter_context(used_controller(is_served=is_served, is_attached=is_attached))
                processes[f"{starter}, {state}"] = running.process
        time.sleep(_SETTLING_SECONDS)
        before = {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}
        time.sleep(seconds)
        for name, process in processes.items():
            used = sum(process.cpu_times()[:2]) - before[name]
            yield Figure(f"% of a core: {name}", 100 * used / seconds, CORE_TARGET_PERCENT)
            yield Figure(f"MB resident: {name}", process.memory_info().rss / MB, MEMORY_TARGET_MB)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=300, help="of the hook")
    parser.add_argument("--seconds", type=float, default=45, help="of idling")
    options = parser.parse_args()
    report([*hook_times(options.rounds), *idle_costs(options.seconds)])


if __name__ == "__main__":
    main()
