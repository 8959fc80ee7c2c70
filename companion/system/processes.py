"""Starting processes that outlive us, and recognising them later."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from companion.system.relay import launch

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_LEAVING_SECONDS = 5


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
    """The user's environment, for another program."""
    return dict(os.environ)


def keep_libraries_from_children(bundle: Path) -> None:
    """Call as a frozen app starts: what leads it to its own libraries would make other programs load them too."""
    for name in _SEARCH_PATHS:  # the loader has read them by now
        os.environ.pop(f"{name}_ORIG", None)
        entries = os.environ.pop(name, "").split(os.pathsep)
        if kept := [entry for entry in entries if entry and not Path(entry).is_relative_to(bundle)]:
            os.environ[name] = os.pathsep.join(kept)
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetDllDirectoryW(None)  # children inherit this setting, but not the next
        os.add_dll_directory(str(bundle))


def spawn_detached(argv: Sequence[str], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """Start a process in the home folder that outlives this one, holds none of its streams, and shows no console."""
    return launch.spawn_detached(argv, env, str(Path.home()))


def filter_through(argv: Sequence[str], parts: Iterable[bytes], seconds: float) -> bytes:
    """The output of a program that reads all of its input before it writes. Raises `OSError`."""
    pipe, hidden = subprocess.PIPE, getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, creationflags=hidden) as child:
        assert child.stdin is not None
        assert child.stdout is not None
        timer = threading.Timer(seconds, child.kill)
        began = time.monotonic()
        timer.start()
        # Not `communicate`, which writes a few kilobytes at a time and takes the interpreter's lock for each.
        with contextlib.suppress(OSError), child.stdin:
            child.stdin.writelines(parts)
        output = child.stdout.read()
        timer.cancel()
    if child.returncode:
        raise TimeoutError if time.monotonic() - began >= seconds else ChildProcessError(child.returncode)
    return output


def others_running(programs: Collection[Path]) -> list[psutil.Process]:
    """Every process but this one that runs one of these executables."""
    wanted = {program.resolve() for program in programs}
    names = {program.name for program in wanted}  # compared first: resolving a stranger's path may reach the network
    found = ((process, _executable(process)) for process in psutil.process_iter() if process.pid != os.getpid())
    return [process for process, file in found if file.name in names and file.resolve() in wanted]


def _executable(process: psutil.Process) -> Path:
    with contextlib.suppress(psutil.Error, OSError, IndexError):
        try:
            return Path(process.exe())
        except OSError:  # Wine lacks the call
            return Path(process.cmdline()[0])
    return Path()


def end(processes: Sequence[psutil.Process]) -> None:
    """Ask them to leave, and kill those that don't."""
    for request in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with contextlib.suppress(psutil.Error):
                request(process)
        _, processes = psutil.wait_procs(processes, timeout=_LEAVING_SECONDS)
