"""A real controller in an empty home, spoken to as the relay does but with no process to start for each event."""

import contextlib
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.hook import Bench
from companion.system.relay import wire
from tests.support.models import ScriptedModel

MB = 10**6

_PATIENCE = 60  # a slow answer is to be measured, not given up on


class Running(Bench):
    def __init__(self, home: Path) -> None:
        super().__init__(home, [sys.executable, "-m", "companion"])
        self.state_dir = home / ".zcode/advisor"
        self.forwarded: dict[str, str] = {}

    def start(self) -> None:
        """As a hook starts it."""
        self.milliseconds(self.hook_command("SessionStart"), self.payload("SessionStart"))
        self.wait_until_up()

    def wait_until_up(self) -> None:
        deadline = wire.Deadline(_PATIENCE)
        while not (self.state_dir / "run/address").exists() and deadline.left() > 0:
            time.sleep(0.05)

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(self.call("status", limit=0)["controller"]["pid"])

    def send(self, session: str, event: str, **fields: object) -> float:
        """Milliseconds from connecting until the controller is done with the event."""
        return self.send_payload(event, self.payload(event, session_id=session, **fields))

    def send_payload(self, event: str, payload: bytes) -> float:
        variables = (f"{name}={value}" for name, value in self.forwarded.items())
        header = wire.pack(f"{time.time_ns():020}-{os.urandom(6).hex()}", "zcode", event, *variables)
        request = wire.frame(wire.HOOK, header) + wire.frame(wire.PAYLOAD, payload)
        began = time.perf_counter()
        if wire.RECEIPT not in self._exchange(request):
            sys.exit(f"The controller did not take a {event} event.")
        return (time.perf_counter() - began) * 1000

    def call(self, operation: str, **arguments: object) -> Any:
        request = {"operation": operation, "arguments": arguments, "locale": "en", "env": self.forwarded}
        answer = json.loads(self._exchange(wire.frame(wire.CALL, json.dumps(request).encode()))[wire.DONE])
        return answer["result"] if "result" in answer else sys.exit(answer["error"]["message"])

    def session(self, name: str) -> Any:
        """Its status, once no review of it is under way."""
        while (found := self.call("status", session=name)["sessions"][0])["reviewing"]:
            time.sleep(0.02)
        return found

    @contextlib.contextmanager
    def reviewer(self) -> Iterator[Any]:
        """A scripted model on loopback, which answers at once."""
        sys.setswitchinterval(0.0001)  # its threads are in this process, and must not hold up the one that measures
        with ScriptedModel() as model:
            self.forwarded = model.env()
            self.env |= self.forwarded
            yield model
            if not model.requests:
                sys.exit("No review was made, so the figures mean nothing.")

    def _exchange(self, request: bytes) -> dict[int, bytes]:
        heard: dict[int, bytes] = {}
        with contextlib.closing(wire.Connection(str(self.state_dir), wire.Deadline(_PATIENCE), _PATIENCE)) as link:
            link.send(request)
            while wire.DONE not in heard:
                kind, heard[kind] = link.receive()
                if kind == wire.REPLY:
                    link.send(wire.frame(wire.PRINTED))
        return heard


@contextlib.contextmanager
def installed() -> Iterator[Running]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        running = Running(Path(home))
        try:
            yield running
        finally:
            running.advisor("stop")


class Figure(NamedTuple):
    name: str
    value: float
    target: float | None = None  # the most that it may be

    @property
    def is_missed(self) -> bool:
        return self.target is not None and self.value > self.target


def p99(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[98]


def report(figures: Sequence[Figure]) -> None:
    """Exits 1 if a target is missed."""
    print(f"Python {sys.version.split()[0]}, {sys.platform}, {os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
    for figure in figures:
        target = "" if figure.target is None else f" (target: at most {figure.target:g})"
        print(f"{figure.value:9.2f}  {figure.name}{target}{'  MISSED' if figure.is_missed else ''}")
    if any(figure.is_missed for figure in figures):
        sys.exit("A target was missed.")
