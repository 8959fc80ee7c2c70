"""How long a first prompt waits when its hook has to start the controller.

Run as `python -m benchmarks.start`. Exits 1 if the target is missed.
"""

import statistics

from benchmarks.running import Figure, installed, report
from companion.system.relay import recovery

STARTS = 7


def main() -> None:
    waits, work = [], []
    with installed() as running:
        command = running.hook_command("UserPromptSubmit")
        for _ in range(STARTS):
            running.advisor("stop")
            waits.append(running.milliseconds(command, running.payload("UserPromptSubmit", prompt="Check it.")))
            running.wait_until_up()
            work.append(1000 * sum(running.process.cpu_times()[:2]))
    report(
        [
            Figure(f"ms for the whole hook, median of {STARTS} starts", statistics.median(waits)),
            Figure("ms, slowest", max(waits), 1000 * recovery.START_PATIENCE),
            Figure("ms of the controller's processor time, median", statistics.median(work)),
        ]
    )


if __name__ == "__main__":
    main()
