"""What the badge costs: the time until it appears, and its share of a busy page's main thread.

Run as `python -m benchmarks.badge`, with `chromium` on PATH. Exits 1 if a target is missed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.hook import SESSION, Bench
from companion.desktop.injection import WORLD
from tests.support.chromium import Chromium, stand_in

ATTACHES = 5
HOOK_EVERY_SECONDS = 1

# A long conversation, and an answer that grows by a word in each frame.
_STREAM = f"""
const word = () => Object.assign(document.createElement("span"), {{textContent: "word "}});
for (let n = 0; n < 2000; n++) {{
  const words = Array.from({{length: 9}}, word);
  say("{SESSION}", "").append(...words);
}}
let answer, frame = 0;
window.streaming = setInterval(() => {{
  if (frame++ % 60 === 0) answer = say("{SESSION}", "");
  answer.append(word());
  answer.scrollIntoView();
}}, 16);
"""
_APPEARED = """
window.appeared = new Promise(resolve => new MutationObserver(() => {
  if (document.querySelector('[data-zcode-advisor][data-state="draft"]')) resolve(Date.now() / 1000);
}).observe(document.body, {subtree: true, childList: true, attributes: true})); 0
"""
_ATTACH = """
import sys, time
from companion.transport import client
client.start_controller()
print(time.time())
client.call({"operation": "attach", "arguments": {"port": int(sys.argv[1])}, "locale": "en", "env": {}})
"""


def seconds_to_appear(bench: Bench, browser: Any, page: Any) -> float:
    """From telling a new controller the port, to a badge that shows its session's state."""
    bench.advisor("stop")
    page.go()
    page.evaluate(_APPEARED)
    told = float(subprocess.check_output([sys.executable, "-c", _ATTACH, str(browser.port)], env=bench.env))
    return float(page.evaluate("appeared")) - told


def main_thread_shares(bench: Bench, page: Any, seconds: float) -> tuple[float, float]:
    """Percent of the samples in which the thread was busy, and of all. Layout that the badge forces counts too."""
    page.evaluate(_STREAM)
    page.call("Profiler.enable")
    page.call("Profiler.setSamplingInterval", interval=500)
    page.call("Profiler.start")
    command, end = bench.hook_command("PostToolUse"), time.monotonic() + seconds
    while time.monotonic() < end:
        call = {"tool_name": "Read", "tool_input": {"file_path": str(time.time())}, "tool_response": "text"}
        bench.milliseconds(command, bench.payload("PostToolUse", **call))
        time.sleep(HOOK_EVERY_SECONDS)
    profile = page.call("Profiler.stop")["profile"]
    page.evaluate("clearInterval(streaming)")
    nodes = {node["id"]: node for node in profile["nodes"]}
    pending, ours = [key for key, node in nodes.items() if node["callFrame"]["url"] == f"{WORLD}.js"], set()
    assert pending, "the profile holds nothing of the badge"
    while pending:
        ours.add(key := pending.pop())
        pending += nodes[key].get("children", ())
    busy = [key for key in profile["samples"] if nodes[key]["callFrame"]["functionName"] != "(idle)"]
    count = sum(key in ours for key in busy)
    return 100 * count / len(busy), 100 * count / len(profile["samples"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="of streaming")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        bench = Bench(home := Path(folder), [sys.executable, "-m", "companion"])
        with Chromium(home / "profile", f"{stand_in(home).as_uri()}?sessions={SESSION},draft") as browser:
            try:
                page = browser.page()
                slowest = max(seconds_to_appear(bench, browser, page) for _ in range(ATTACHES))
                of_busy, of_all = main_thread_shares(bench, page, seconds)
            finally:
                bench.advisor("stop")
    figures = [
        (f"seconds from attach to badge, slowest of {ATTACHES}", slowest, 1),
        ("% of the main thread's busy time", of_busy, 1),
        ("% of the main thread's whole time", of_all, 1),
    ]
    for name, value, target in figures:
        print(f"{value:6.2f}  {name} (target: under {target}){'' if value < target else '  MISSED'}")
    return int(any(value >= target for _, value, target in figures))


if __name__ == "__main__":
    sys.exit(main())
