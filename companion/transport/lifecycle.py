"""One controller for each user: who gets to be it, and when it gives way."""

import contextlib
import os
import time
from pathlib import Path

import filelock

from companion import __version__
from companion.system import paths, processes
from companion.system.files import private_dir
from companion.system.processes import Identity
from companion.system.relay import launch, wire
from companion.system.sharing import remove_shared
from companion.transport import client, deploy
from companion.transport.address import address_file
from companion.transport.owner import owner_file, read_owner, write_owner
from companion.transport.versions import is_newer


class Claim:
    """The right to be the controller. The system takes it back if the process dies."""

    def __init__(self, lock: filelock.BaseFileLock) -> None:
        self._lock = lock
        self._owner = Identity.of(os.getpid())
        assert self._owner is not None
        remove_shared(address_file())  # a dead predecessor's; with it, we would look frozen while starting
        write_owner(self._owner)

    def is_intact(self) -> bool:
        """False once the run folder was deleted: the lock then keeps no other controller out."""
        return read_owner() == self._owner

    def release(self) -> None:
        if self.is_intact():
            with contextlib.suppress(OSError):
                remove_shared(owner_file())
        self._lock.release()


def claim() -> Claim | None:
    """Become the controller, replacing an older or frozen one. None if a healthy one that is no older runs."""
    lock = filelock.FileLock(private_dir(paths.run_dir()) / "lock", mode=0o600, thread_local=False)
    give_up = wire.Deadline(3 * client.TRANSITION_SECONDS)
    watched, since = None, time.monotonic()
    while not _acquire(lock):
        # A holder is timed from when it last changed: another process, or one that began or ceased to listen.
        owner, is_listening = state = read_owner(), address_file().exists()
        if state != watched:
            watched, since = state, time.monotonic()
        controller = client.running()
        if controller and not is_newer(__version__, controller.version):
            _starts().clear()
            return None
        if controller:
            client.request_stop()
        patience = client.FROZEN_SECONDS if is_listening and not controller else client.TRANSITION_SECONDS
        if owner and time.monotonic() - since >= patience and state == (read_owner(), address_file().exists()):
            owner.kill()
        if give_up.left() <= 0:
            return None
        time.sleep(client.POLL_SECONDS)
    won = Claim(lock)
    with contextlib.suppress(OSError):  # neither is worth failing for: the old relay still works
        deploy.refresh()
        if failures := _starts().take_failures(processes.running_seconds()):
            with _failures_file().open("ab") as tally:
                tally.write(b"|" * failures)
    return won


def note_started() -> None:
    """The controller listens: hooks may start the next one without a pause."""
    _starts().clear()


def take_spawn_failures() -> int:
    """How many starts failed since this was last asked."""
    try:
        count = _failures_file().stat().st_size
        _failures_file().unlink()
    except OSError:
        return 0
    return count


def summon_newer() -> None:
    """If the installed program is newer than this running one, start it. Its claim will ask us to leave."""
    installed = deploy.deployed_launch()
    if installed and installed.is_runnable() and is_newer(deploy.version_on_disk(installed), __version__):
        with contextlib.suppress(OSError):
            _starts().attempt(installed)


def _acquire(lock: filelock.BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return False
    return True


def _starts() -> launch.Starts:
    return launch.Starts(str(paths.advisor_home()))


def _failures_file() -> Path:
    return paths.run_dir() / "failed-starts"
