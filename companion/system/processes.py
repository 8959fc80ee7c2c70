"""Starting processes that outlive us, and recognising them later."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from companion.system.relay import launch
from companion.system.runtime import bundle_dir

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


@dataclass(frozen=True)
class Identity:
    """One process for all time: a pid alone may since have passed to another program."""

    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> "Identity | None":
        try:
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return None
            # Linux derives the time of day from the boot time, which moves whenever the clock is set.
            origin = psutil.boot_time() if sys.platform == "linux" else 0
            return cls(pid, round(process.create_time() - origin, 2))
        except psutil.Error:
            return None

    def is_alive(self) -> bool:
        return self == Identity.of(self.pid)

    def kill(self) -> None:
        if self.is_alive():
            with contextlib.suppress(psutil.Error):
                psutil.Process(self.pid).kill()


def running_seconds() -> float:
    return time.time() - psutil.Process().create_time()


def is_started_by(pid: int, child: subprocess.Popen[bytes]) -> bool:
    """On Windows a venv's `python.exe` is only a launcher, so the process in question may be its child."""
    with contextlib.suppress(psutil.Error):
        return child.pid in (pid, psutil.Process(pid).ppid())
    return False


def clean_environment() -> dict[str, str]:
    """Home, locale, temporary folder and a plain PATH: what the controller starts with."""
    return launch.clean_environment(str(Path.home()))


def inherited_environment() -> dict[str, str]:
    """The user's environment for another program, without what a frozen app added for its own libraries."""
    env = dict(os.environ)
    if (bundle := bundle_dir()) is None:
        return env
    for name in _SEARCH_PATHS:
        env.pop(f"{name}_ORIG", None)
        entries = env.pop(name, "").split(os.pathsep)
        if kept := [entry for entry in entries if entry and not Path(entry).is_relative_to(bundle)]:
            env[name] = os.pathsep.join(kept)
    return {name: value for name, value in env.items() if not name.startswith("_PYI_")}


def spawn_detached(argv: Sequence[str], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """Start a process in the home folder that outlives this one, holds none of its streams, and shows no console."""
    with _system_libraries():
        return launch.spawn_detached(argv, env, str(Path.home()))


@contextlib.contextmanager
def _system_libraries() -> Iterator[None]:
    """On Windows a frozen app's library folder is a property of the process, which children inherit."""
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32" and (bundle := bundle_dir()):
            import ctypes

            ctypes.windll.kernel32.SetDllDirectoryW(None)
            stack.callback(ctypes.windll.kernel32.SetDllDirectoryW, str(bundle))
        yield
