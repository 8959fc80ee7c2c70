"""What a hook does when no controller took its event: start one, and keep the event for it."""

import contextlib
import os
import time

from . import PATIENCE, Connection, Deadline, Event
from .launch import Launch, Starts

WAITING_EVENTS = {"SessionStart", "UserPromptSubmit"}  # their answers can't be given later
START_PATIENCE = 3.0
MAX_SPOOL_BYTES = 50 * 10**6
MAX_SPOOL_SECONDS = 24 * 3600
SPOOL_SUFFIX = ".event"

_MAY_HOLD_A_PASSWORD = {"ZCODE_ADVISOR_BASE_URL", "ZCODE_HTTP_PROXY"}
_SHORTEST_KEY = 8  # anything shorter is a placeholder, and could match ordinary text


def recover(event: Event, deadline: Deadline, failure: OSError | None) -> None:
    """`failure` is None if the controller is well, and only gave no receipt."""
    launch = Launch.read(event.advisor_home)
    if not launch.is_runnable():
        return
    starts = Starts(event.advisor_home)
    is_absent = failure is not None and not isinstance(failure, TimeoutError)
    waits = is_absent and event.name in WAITING_EVENTS and not event.has_receipt
    if waits:
        with contextlib.suppress(OSError):
            starts.attempt(launch)
            _deliver_once_started(event, deadline, starts)
    if not event.has_receipt:
        with contextlib.suppress(OSError):  # a full disk
            _spool(event)
    if failure and not waits:
        starts.attempt(launch)  # the newcomer replaces a frozen controller, and yields to one that was only slow


def _deliver_once_started(event: Event, deadline: Deadline, starts: Starts) -> None:
    wait = Deadline(START_PATIENCE - (PATIENCE - deadline.left()))
    while wait.left() > 0:
        deadline.extend(PATIENCE)
        is_coming = starts.is_under_way()  # asked first: a controller publishes its address, then clears the attempts
        try:
            connection = Connection(event.advisor_home, deadline)
        except OSError:
            if not is_coming:
                return
            time.sleep(0.02)
            continue
        with contextlib.closing(connection):
            event.deliver(connection)
        return


def _spool(event: Event) -> None:
    folder = os.path.join(event.advisor_home, "run", "spool")
    os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)
    _remove_keys(event)
    content = event.frames()
    if len(content) > MAX_SPOOL_BYTES:
        event.payload = None
        content = event.frames()
    _make_room(folder, len(content))
    draft = os.path.join(folder, _last_name(folder, event.id))
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(content)
    except OSError:
        os.unlink(draft)  # half an event is of no use, and is not redacted
        raise
    os.replace(draft, draft + SPOOL_SUFFIX)


def _last_name(folder: str, event_id: str) -> str:
    """The id, which sorts by the clock; but after those that wait already, if the clock has been set back."""
    moment, _, rest = event_id.partition("-")
    taken = (name.partition("-")[0] for name in os.listdir(folder))
    latest = max((int(other) for other in taken if other.isdecimal()), default=0)
    return event_id if latest <= time.time_ns() else f"{latest + 1:0{len(moment)}}-{rest}"


def _remove_keys(event: Event) -> None:
    """Also from the payload: without the variable, the controller could not recognise the key there."""
    for name in list(event.env):
        if name in event.key_names or name.endswith("_KEY"):
            key = os.fsencode(event.env.pop(name).strip())
            if event.payload and len(key) >= _SHORTEST_KEY:
                event.payload = event.payload.replace(key, b"[redacted]")
        elif name in _MAY_HOLD_A_PASSWORD:
            del event.env[name]


def _make_room(folder: str, needed: int) -> None:
    """Keep the newest files that fit, and none older than a day."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name, reverse=True):
        with contextlib.suppress(OSError):  # the controller or another hook got there first
            status = entry.stat()
            needed += status.st_size
            if needed > MAX_SPOOL_BYTES or time.time() - status.st_mtime > MAX_SPOOL_SECONDS:
                os.unlink(entry.path)
