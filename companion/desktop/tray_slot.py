"""One tray icon for each user, in a process of its own. This side of it is light enough for the controller.

A ticket names the copy of the program whose icon is wanted. An icon leaves once the ticket is not its own.
"""

import contextlib
from pathlib import Path

import filelock

from companion import __version__
from companion.system import paths, processes, runtime
from companion.system.files import private_dir, write_atomic
from companion.system.relay import wire
from companion.system.screen import has_screen
from companion.system.sharing import remove_shared

HANDOVER_SECONDS = 10


def show() -> None:
    """See that this copy's icon is shown. A system with no tray is no fault."""
    with contextlib.suppress(OSError):
        if not has_screen() or (is_wanted() and not _is_free(0)):
            return
        private_dir(paths.run_dir())
        write_atomic(_ticket_file(), _own_ticket())
        run_detached("tray")


def dismiss() -> None:
    """Wait until the icon has left: on Windows its program can't be deleted or replaced before."""
    if _ticket_file().exists():
        withdraw_ticket()
        _is_free(HANDOVER_SECONDS)


def withdraw_ticket() -> None:
    remove_shared(_ticket_file())


def run_detached(command: str) -> None:
    """One of our commands, with this process's screen and no console."""
    processes.spawn_detached([*runtime.launcher_command(), command], processes.inherited_environment())


def is_wanted() -> bool:
    with contextlib.suppress(OSError):
        return _ticket_file().read_bytes() == _own_ticket()
    return False


def lock() -> filelock.BaseFileLock:
    return filelock.FileLock(paths.run_dir() / "tray-lock", mode=0o600, thread_local=False)


def _is_free(patience: float) -> bool:
    with contextlib.suppress(filelock.Timeout), lock().acquire(timeout=patience):
        return True
    return False


def _own_ticket() -> bytes:
    return wire.pack(__version__, *runtime.launcher_command())


def _ticket_file() -> Path:
    return paths.run_dir() / "tray"
