"""Finding, calling, starting and stopping the controller."""

import contextlib
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from companion import __version__
from companion.system import paths, processes, runtime
from companion.system.relay import launch, wire
from companion.transport.address import address_file
from companion.transport.owner import read_owner
from companion.transport.versions import is_newer

FROZEN_SECONDS = 4.0  # a controller that listens and is silent for this long counts as frozen
TRANSITION_SECONDS = 15.0  # the longest that starting or stopping may take
POLL_SECONDS = 0.03

_CALL_SECONDS = 10.0  # of silence; a working controller sends heartbeats

OnProgress = Callable[[dict[str, Any]], None]


class ControllerDown(Exception):
    """No controller answers."""


@dataclass(frozen=True)
class ControllerInfo:
    pid: int
    version: str


def forwarded_env(environ: Mapping[str, str], api_key_env: Iterable[str]) -> dict[str, str]:
    """What the relay would forward from this environment."""
    named = [*api_key_env, *wire.split_names(environ.get("ZCODE_ADVISOR_API_KEY_ENV", ""))]
    return wire.select_variables(dict(environ), named)


def running() -> ControllerInfo | None:
    """The controller, if one answers and proves that it is ours."""
    return _ask(wire.IDENTIFY)


def request_stop() -> ControllerInfo | None:
    """Ask the controller to leave, without waiting for that. None if none answered."""
    return _ask(wire.STOP)


def call(request: dict[str, Any], on_progress: OnProgress | None = None) -> dict[str, Any]:
    """Raises `ControllerDown`, also if the controller ends or freezes meanwhile."""
    return _exchange(wire.frame(wire.CALL, json.dumps(request).encode()), _CALL_SECONDS, on_progress)


def start_controller() -> bool:
    """See that a controller of at least this version answers. True if this call started it. Raises `ControllerDown`."""
    if _suitable():
        return False
    try:
        child = processes.spawn_detached(runtime.controller_command(), processes.clean_environment())
    except OSError as error:
        raise ControllerDown(str(error)) from error
    deadline = wire.Deadline(2 * TRANSITION_SECONDS)
    while deadline.left() > 0:
        has_ended = child.poll() is not None
        if controller := _suitable():
            return processes.is_started_by(controller.pid, child)
        if has_ended:
            raise ControllerDown(f"the controller exited with code {child.returncode}")
        time.sleep(POLL_SECONDS)
    raise ControllerDown("the controller did not start in time")


def stop_controller() -> bool:
    """End the controller and wait until it is gone. False if there was none."""
    starts = launch.Starts(str(paths.advisor_home()))
    while starts.is_under_way():  # or one that a hook has just started would take the place
        time.sleep(POLL_SECONDS)
    owner = read_owner()
    answered = request_stop()
    if owner is None or not owner.is_alive():
        return answered is not None
    is_starting = not answered and not address_file().exists()
    deadline = wire.Deadline(TRANSITION_SECONDS if answered or is_starting else 0)
    while owner.is_alive():
        if deadline.left() <= 0:
            owner.kill()
        elif not answered:
            answered = request_stop()
        if deadline.left() < -TRANSITION_SECONDS:
            return False
        time.sleep(POLL_SECONDS)
    return True


def _suitable() -> ControllerInfo | None:
    controller = running()
    return controller if controller and not is_newer(__version__, controller.version) else None


def _ask(kind: int) -> ControllerInfo | None:
    try:
        answer = _exchange(wire.frame(kind), FROZEN_SECONDS)
    except ControllerDown:
        return None
    return ControllerInfo(answer["pid"], answer["version"])


def _exchange(request: bytes, patience: float, on_progress: OnProgress | None = None) -> dict[str, Any]:
    deadline = wire.Deadline(patience)
    with contextlib.ExitStack() as stack:
        with _as_controller_down():
            connection = wire.Connection(str(paths.advisor_home()), deadline, heartbeat_patience=patience)
            stack.callback(connection.close)
            connection.send(request)
        while True:
            with _as_controller_down():
                kind, body = connection.receive()
            message: dict[str, Any] = json.loads(body)
            if kind == wire.DONE:
                return message
            if on_progress:
                on_progress(message)
            deadline.extend(patience)


@contextlib.contextmanager
def _as_controller_down() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ControllerDown(str(error) or type(error).__name__) from error
