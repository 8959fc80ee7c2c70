"""Starting the controller: with which command, in what environment, and how often."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from . import pack, read, unpack

START_SECONDS = 5.0  # how long a start may take before another is tried; it doubles with each failure
MAX_PAUSE_SECONDS = 300.0

_FAILED, _COUNTED = b"failed", b"counted"
_NEEDED_VARIABLES = (
    *("LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "TMPDIR", "TEMP", "TMP", "USER", "LOGNAME", "USERNAME"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "PATHEXT", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"),  # for its windows on Linux
)


def clean_environment(home: str) -> dict[str, str]:
    """What any process needs, and nothing of the session's: one controller serves every project."""
    env = {name: os.environ[name] for name in _NEEDED_VARIABLES if name in os.environ} | {"HOME": home}
    if sys.platform == "win32":
        windows = env.get("SYSTEMROOT", r"C:\Windows")
        return env | {"USERPROFILE": home, "PATH": rf"{windows}\System32;{windows}"}
    return env | {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin:/opt/homebrew/bin"}


def spawn_detached(argv: Sequence[str], env: Mapping[str, str], cwd: str) -> subprocess.Popen[bytes]:
    """Start a process that outlives this one, holds none of its streams, and shows no console."""

    def spawn(flags: int = 0) -> subprocess.Popen[bytes]:
        null = subprocess.DEVNULL
        return subprocess.Popen(
            argv, env=env, cwd=cwd, stdin=null, stdout=null, stderr=null, start_new_session=True, creationflags=flags
        )

    if sys.platform == "win32":
        # Not DETACHED_PROCESS: under it, the interpreter that a venv's launcher starts would open a console.
        hidden = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            return spawn(hidden | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # the host's job lets nothing leave
            return spawn(hidden)
    return spawn()


class Launch(NamedTuple):
    """The installed program, as recorded beside the relay."""

    version: str
    version_file: str  # the package's `__init__.py`, which an upgrade in place rewrites
    argv: list[str]

    @classmethod
    def read(cls, advisor_home: str) -> "Launch":
        version, version_file, *argv = unpack(read(os.path.join(advisor_home, "relay", "launch")))
        return cls(version, version_file, argv)

    def to_bytes(self) -> bytes:
        return pack(self.version, self.version_file, *self.argv)

    def is_runnable(self) -> bool:
        """False once the app is in the Trash, or the package is uninstalled."""
        return all(os.path.exists(path) for path in (self.argv[0], self.version_file))


class Starts:
    """The attempts since a controller last listened: a numbered file each, which is empty unless it was seen to fail.

    Whoever creates the next file makes the next attempt, so racing hooks start one process between them.
    """

    def __init__(self, advisor_home: str) -> None:
        self._home = os.path.dirname(os.path.dirname(advisor_home))
        self._folder = os.path.join(advisor_home, "run", "starts")
        self._child: subprocess.Popen[bytes] | None = None

    def attempt(self, launch: Launch) -> None:
        """Start a controller, unless it is too soon after the last attempt."""
        os.makedirs(os.path.dirname(self._folder), 0o700, exist_ok=True)
        os.makedirs(self._folder, 0o700, exist_ok=True)
        count, age, _ = self._latest()
        if count and age < min(START_SECONDS * 2 ** min(count - 1, 10), MAX_PAUSE_SECONDS):
            return
        try:
            open(self._file(count + 1), "xb").close()
        except FileExistsError:
            return
        try:
            self._child = spawn_detached(launch.argv, clean_environment(self._home), self._home)
        except OSError:
            self._mark_failed()

    def is_under_way(self) -> bool:
        if self._child and self._child.poll():
            self._mark_failed()
        count, age, has_failed = self._latest()
        return count > 0 and age < START_SECONDS and not has_failed

    def take_failures(self, running_seconds: float) -> int:
        """For a new controller: how many attempts came before its own, and have not been counted yet."""
        count, age, has_failed = self._latest()
        is_own = count > 0 and age < running_seconds + START_SECONDS and not has_failed
        failures = 0
        for number in range(1, count + 1 - is_own):
            with contextlib.suppress(OSError), open(self._file(number), "r+b") as file:
                failures += file.read() != _COUNTED
                file.seek(0)
                file.write(_COUNTED)
        return failures

    def clear(self) -> None:
        """A controller listens, or the install changed: the next attempt need not wait."""
        for number in range(self._latest()[0], 0, -1):
            with contextlib.suppress(OSError):
                os.unlink(self._file(number))

    def _latest(self) -> tuple[int, float, bool]:
        """The last attempt's number and age, and whether it was seen to fail."""
        try:
            count = max(int(name) for name in os.listdir(self._folder) if name.isdigit())
            status = os.stat(self._file(count))
        except (OSError, ValueError):
            return 0, 0.0, False
        return count, abs(time.time() - status.st_mtime), status.st_size > 0  # the clock may have been set back

    def _mark_failed(self) -> None:
        with contextlib.suppress(OSError), open(self._file(self._latest()[0]), "r+b") as file:
            file.write(_FAILED)

    def _file(self, number: int) -> str:
        return os.path.join(self._folder, str(number))
